package wire

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
)

var reduced sync.Map // a whole schema, as a string → its reduction

// Schema reduces a tool's schema to the keywords that every API accepts. References
// are written out, and defaults and bounds move into the descriptions. The gate
// still checks calls against the whole schema.
func Schema(full json.RawMessage) json.RawMessage {
	if schema, ok := reduced.Load(string(full)); ok {
		return schema.(json.RawMessage)
	}
	root := parse(full)
	r := reducer{root: root, references: mostReferences}
	out := r.reduce(root, nil)
	out.Type, out.AnyOf = "object", nil
	if out.Properties == nil {
		out.Properties = json.RawMessage("{}")
	}
	schema, _ := json.Marshal(out)
	reduced.Store(string(full), json.RawMessage(schema))
	return schema
}

// mostReferences bounds what a schema can grow to when they are written out.
const mostReferences = 200

type source struct {
	Type                                    json.RawMessage
	Description                             string
	Properties, Items, AdditionalProperties json.RawMessage
	Required                                []string
	Enum, AnyOf, OneOf, AllOf               []json.RawMessage
	Const, Default, Minimum, Maximum        json.RawMessage
	MaxItems                                json.RawMessage
	Ref                                     string                     `json:"$ref"`
	Defs                                    map[string]json.RawMessage `json:"$defs"`
	Definitions                             map[string]json.RawMessage
}

type portable struct {
	Type        string          `json:"type,omitempty"`
	Description string          `json:"description,omitempty"`
	Enum        []string        `json:"enum,omitempty"`
	Properties  json.RawMessage `json:"properties,omitempty"`
	Required    []string        `json:"required,omitempty"`
	Items       *portable       `json:"items,omitempty"`
	Values      *portable       `json:"additionalProperties,omitempty"`
	AnyOf       []portable      `json:"anyOf,omitempty"`
}

// parse takes what it cannot read, such as the schema "true", to allow anything.
func parse(raw json.RawMessage) (s source) {
	_ = json.Unmarshal(raw, &s)
	return s
}

type reducer struct {
	root       source
	references int
}

// reduce is given the references that it is already inside.
func (r *reducer) reduce(s source, inside []string) portable {
	out := r.shape(s, inside)
	notes := []string{cmp.Or(s.Description, out.Description)}
	if s.Const != nil {
		s.Enum = []json.RawMessage{s.Const}
	}
	if s.Enum != nil {
		values, _ := json.Marshal(slices.DeleteFunc(s.Enum, func(v json.RawMessage) bool { return string(v) == "null" }))
		if json.Unmarshal(values, &out.Enum) == nil {
			out.Type = "string"
		} else {
			out.Enum, notes = nil, append(notes, fmt.Sprintf("(one of %s)", values))
		}
	}
	var limits []string
	for i, value := range []json.RawMessage{s.Default, s.Minimum, s.Maximum, s.MaxItems} {
		if value != nil && string(value) != "null" {
			limits = append(limits, []string{"default ", "min ", "max ", "max "}[i]+strings.Trim(string(value), `"`))
		}
	}
	if limits != nil {
		notes = append(notes, "("+strings.Join(limits, ", ")+")")
	}
	out.Description = strings.TrimSpace(strings.Join(notes, " "))
	return out
}

func (r *reducer) shape(s source, inside []string) (out portable) {
	if s.Ref != "" {
		r.references--
		if r.references < 0 || slices.Contains(inside, s.Ref) {
			return portable{Type: "object"}
		}
		name := s.Ref[strings.LastIndex(s.Ref, "/")+1:]
		target := r.root.Defs[name]
		if target == nil {
			target = r.root.Definitions[name]
		}
		return r.reduce(parse(target), append(slices.Clip(inside), s.Ref))
	}
	var options []portable
	var types []string
	if json.Unmarshal(s.Type, &out.Type) != nil && json.Unmarshal(s.Type, &types) == nil {
		for _, name := range types {
			one := s
			one.Type, _ = json.Marshal(name)
			options = append(options, r.shape(one, inside))
		}
	} else if out.Type == "" && s.Properties == nil {
		for _, option := range slices.Concat(s.AnyOf, s.OneOf, s.AllOf) {
			options = append(options, r.reduce(parse(option), inside))
		}
	}
	options = slices.DeleteFunc(options, func(p portable) bool { return p.Type == "null" })
	switch {
	case len(options) == 1:
		return options[0]
	case len(options) > 1:
		return portable{AnyOf: options}
	case out.Type == "array":
		out.Items = new(r.reduce(parse(s.Items), inside))
	case out.Type == "object", out.Type == "" && s.Properties != nil:
		out.Type = "object"
		out.Properties, out.Required = r.properties(s, inside)
		if bytes.HasPrefix(s.AdditionalProperties, []byte("{")) && parse(s.AdditionalProperties).Type != nil {
			out.Values = new(r.reduce(parse(s.AdditionalProperties), inside))
		}
	}
	return out
}

// properties keeps their order, in which models tend to write them: a path before a long content.
func (r *reducer) properties(s source, inside []string) (properties json.RawMessage, required []string) {
	in := json.NewDecoder(bytes.NewReader(s.Properties))
	if open, _ := in.Token(); open != json.Delim('{') {
		return nil, nil
	}
	var members [][]byte
	for in.More() {
		token, _ := in.Token()
		name, _ := token.(string)
		var raw json.RawMessage
		if in.Decode(&raw) != nil {
			break
		}
		key, _ := json.Marshal(name)
		value, _ := json.Marshal(r.reduce(parse(raw), inside))
		members = append(members, fmt.Appendf(nil, "%s:%s", key, value))
		if slices.Contains(s.Required, name) {
			required = append(required, name)
		}
	}
	return fmt.Appendf(nil, "{%s}", bytes.Join(members, []byte(","))), required
}
