package tools

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// mend returns arguments reshaped to fit their schema. What it cannot be sure of, it leaves for validation to name.
func mend(args string, schema *jsonschema.Schema) ([]byte, bool) {
	value, ok := readLoosely(args)
	if !ok {
		return nil, false
	}
	// Some models wrap the arguments once more.
	if object, _ := value.(map[string]any); len(object) == 1 {
		for _, wrapper := range []string{"arguments", "parameters", "args"} {
			if inner, ok := object[wrapper]; ok && schema.Properties[wrapper] == nil {
				value = inner
			}
		}
	}
	mended, err := json.Marshal(fit(value, schema))
	return mended, err == nil
}

var numeral = regexp.MustCompile(`^-?(0|[1-9]\d*)(\.\d+)?$`)

// fit converts a value to its schema's type where that loses nothing.
func fit(value any, schema *jsonschema.Schema) any {
	if schema == nil {
		return value
	}
	if text, ok := value.(string); ok {
		value = fitText(text, schema)
	}
	switch v := value.(type) {
	case json.Number:
		if schema.Type == "string" {
			return v.String()
		}
	case []any:
		for i := range v {
			v[i] = fit(v[i], schema.Items)
		}
		return v
	case map[string]any:
		if schema.Type == "object" {
			return fitObject(v, schema)
		}
	}
	// A text with commas or brackets may be a list itself, badly written.
	if text, _ := value.(string); schema.Type == "array" && value != nil && !strings.ContainsAny(text, ",[\n") {
		return []any{fit(value, schema.Items)}
	}
	return value
}

func fitText(text string, schema *jsonschema.Schema) any {
	trimmed := strings.TrimSpace(text)
	switch schema.Type {
	case "integer", "number":
		if numeral.MatchString(trimmed) {
			return json.Number(trimmed)
		}
	case "boolean":
		if lower := strings.ToLower(trimmed); lower == "true" || lower == "false" {
			return lower == "true"
		}
	case "array", "object":
		if inner, ok := readLoosely(trimmed); ok && strings.IndexAny(trimmed, "[{") == 0 {
			return inner
		}
	case "string":
		near := slices.DeleteFunc(slices.Clone(schema.Enum), func(option any) bool {
			name, _ := option.(string)
			return squash(name) != squash(text)
		})
		if len(near) == 1 {
			return near[0]
		}
	}
	return text
}

func fitObject(object map[string]any, schema *jsonschema.Schema) map[string]any {
	for _, key := range slices.Sorted(maps.Keys(object)) {
		name, value := key, object[key]
		if schema.Properties[key] == nil {
			name = meant(key, schema)
			if name == "" || object[name] != nil {
				object[key] = fit(value, schema.AdditionalProperties)
				continue
			}
		}
		delete(object, key)
		property := schema.Properties[name]
		if !blank(value, property) || slices.Contains(schema.Required, name) {
			object[name] = fit(value, property)
		}
	}
	return object
}

// blank reports whether a value is only a filler, from a model that writes every parameter.
func blank(value any, schema *jsonschema.Schema) bool {
	switch v := value.(type) {
	case string:
		return v == "" && (schema.Type != "string" || schema.Enum != nil)
	case json.Number:
		n, err := v.Float64()
		return err == nil && n == 0 && schema.Minimum != nil && *schema.Minimum > 0
	case []any:
		return len(v) == 0 && schema.MinItems != nil && *schema.MinItems > 0
	case map[string]any:
		return len(v) == 0 && len(schema.Required) > 0
	}
	return value == nil
}

// synonyms are the names that models bring from other agents' tools.
var synonyms = map[string][]string{
	"path":    {"file", "filepath", "filename", "dir", "directory", "folder", "input"},
	"input":   {"path", "file", "filepath", "inputpath", "inputfile"},
	"output":  {"outputpath", "outputfile"},
	"content": {"contents", "text", "filetext"},
	"command": {"cmd"},
	"old":     {"oldstring", "oldstr", "oldtext"},
	"new":     {"newstring", "newstr", "newtext"},
	"all":     {"replaceall"},
	"query":   {"q"},
	"note":    {"text", "content"},
}

// meant returns the one property that an unknown key can stand for, or "".
func meant(key string, schema *jsonschema.Schema) string {
	var names []string
	for name := range schema.Properties {
		if squash(name) == squash(key) || slices.Contains(synonyms[name], squash(key)) {
			names = append(names, name)
		}
	}
	if len(names) != 1 {
		return ""
	}
	return names[0]
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

func squash(name string) string { return separators.Replace(strings.ToLower(name)) }
