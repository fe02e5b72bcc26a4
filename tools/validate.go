package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

type validator struct {
	raw      json.RawMessage
	resolved *jsonschema.Resolved
}

func newValidator(raw json.RawMessage) (*validator, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(&jsonschema.ResolveOptions{ValidateDefaults: true})
	return &validator{raw, resolved}, err
}

// decode fills in defaults, validates, and stores the arguments in the input
// struct. Arguments that are slightly wrong are mended first, where only one reading is possible.
func (v *validator) decode(args string, into any) error {
	if strings.TrimSpace(args) == "" {
		args = "{}"
	}
	filled, err := v.check([]byte(args))
	if err != nil {
		if mended, ok := mend(args, v.resolved.Schema()); ok {
			filled, err = v.check(mended)
		}
	}
	if err == nil {
		err = json.Unmarshal(filled, into)
	}
	if err != nil {
		return fmt.Errorf("invalid arguments: %s\nExpected: %s", strings.TrimPrefix(err.Error(), "validating root: "), v.raw)
	}
	return nil
}

// check returns valid arguments with their defaults.
func (v *validator) check(args []byte) ([]byte, error) {
	var instance any
	if err := json.Unmarshal(args, &instance); err != nil {
		return nil, fmt.Errorf("they are not whole, valid JSON: %w", err)
	} else if instance == nil {
		instance = map[string]any{}
	}
	if err := v.resolved.ApplyDefaults(&instance); err != nil {
		return nil, err
	}
	if err := v.resolved.Validate(instance); err != nil {
		return nil, err
	}
	if longNumber.Match(args) {
		var written any
		in := json.NewDecoder(bytes.NewReader(args))
		in.UseNumber()
		_ = in.Decode(&written) // it was read once already
		instance = keepDigits(instance, written)
	}
	// A free-form value stays as it was written: the order of its keys may be that of a chart's bars.
	var given map[string]json.RawMessage
	if fields, ok := instance.(map[string]any); ok && json.Unmarshal(args, &given) == nil {
		for name, raw := range given {
			if p := v.resolved.Schema().Properties[name]; p != nil && p.Type == "" && p.Items == nil && p.Properties == nil && (raw[0] == '[' || raw[0] == '{') {
				fields[name] = raw
			}
		}
	}
	return json.Marshal(instance)
}

// longNumber has more digits than a float64, which validation needs, is sure to keep.
var longNumber = regexp.MustCompile(`[\d.]{16}`)

// keepDigits puts the long numbers of written back into value, which has the same shape.
func keepDigits(value, written any) any {
	switch written := written.(type) {
	case json.Number:
		if longNumber.MatchString(written.String()) {
			return written
		}
	case []any:
		items, _ := value.([]any)
		for i := range items {
			items[i] = keepDigits(items[i], written[i])
		}
	case map[string]any:
		fields, _ := value.(map[string]any)
		for name := range fields {
			fields[name] = keepDigits(fields[name], written[name])
		}
	}
	return value
}
