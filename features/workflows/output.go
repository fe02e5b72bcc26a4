package workflows

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	schemaBytes = 8_000
	// outputBytes bounds what a node hands on, since its dependants' prompts hold all of it.
	outputBytes = 20_000
)

// readSchema returns an output schema in compact form, or nil if none was given.
func readSchema(raw json.RawMessage) (json.RawMessage, error) {
	// Models often write a free-form argument as a string.
	if text := ""; json.Unmarshal(raw, &text) == nil {
		raw = json.RawMessage(strings.TrimSpace(text))
	}
	if len(raw) == 0 || string(raw) == "{}" {
		return nil, nil
	}
	var compact bytes.Buffer
	if err := json.Compact(&compact, raw); err != nil || raw[0] != '{' {
		return nil, errors.New(`it must be a JSON Schema, such as {"type":"object","properties":{"total":{"type":"number"}},"required":["total"]}`)
	}
	if compact.Len() > schemaBytes {
		return nil, fmt.Errorf("it is over %d bytes", schemaBytes)
	}
	_, err := resolve(compact.Bytes())
	return compact.Bytes(), err
}

func resolve(raw json.RawMessage) (*jsonschema.Resolved, error) {
	var schema jsonschema.Schema
	if err := json.Unmarshal(raw, &schema); err != nil {
		return nil, err
	}
	if err := checkSchema(reflect.ValueOf(&schema)); err != nil {
		return nil, err
	}
	// The library would refuse every output over a draft that it does not know.
	if strings.Contains(schema.Schema, "draft-07") {
		schema.Schema = "http://json-schema.org/draft-07/schema#"
	} else {
		schema.Schema = ""
	}
	return schema.Resolve(nil)
}

var jsonTypes = []string{"object", "array", "string", "number", "integer", "boolean", "null"}

// checkSchema refuses, in a schema and all those inside it, what the library lets through: a misspelt keyword,
// which would check nothing, a misspelt type, which nothing could match, and a reference, which may never end.
func checkSchema(value reflect.Value) error {
	var inside []reflect.Value
	switch schema, _ := value.Interface().(*jsonschema.Schema); {
	case schema != nil:
		if schema.Ref != "" || schema.DynamicRef != "" {
			return errors.New("$ref is not supported; write the schema out in its place")
		}
		if unknown := slices.Sorted(maps.Keys(schema.Extra)); len(unknown) > 0 {
			return fmt.Errorf(`%q is not a JSON Schema keyword; an object's fields go under "properties"`, unknown[0])
		}
		for _, name := range append(slices.Clone(schema.Types), schema.Type) {
			if name != "" && !slices.Contains(jsonTypes, name) {
				return fmt.Errorf("%q is not a type; the types are %s", name, strings.Join(jsonTypes, ", "))
			}
		}
		for field, inner := range value.Elem().Fields() {
			if field.IsExported() {
				inside = append(inside, inner)
			}
		}
	case value.Kind() == reflect.Slice, value.Kind() == reflect.Map:
		for _, inner := range value.Seq2() {
			inside = append(inside, inner)
		}
	}
	for _, inner := range inside {
		if err := checkSchema(inner); err != nil {
			return err
		}
	}
	return nil
}

var fenced = regexp.MustCompile("(?s)```(?i:json)?(.*?)```")

// parseOutput turns a run's answer into the node's output, or says what is wrong with it.
func (u update) parseOutput(node *Node, answer string) (string, error) {
	if len(answer) > outputBytes && hasDependants(u.w, node) {
		return "", fmt.Errorf("it is over %d bytes; save the bulk in a file and name the file", outputBytes)
	}
	if node.Schema == nil {
		return answer, nil
	}
	if blocks := fenced.FindAllStringSubmatch(answer, -1); len(blocks) == 1 && !json.Valid([]byte(answer)) {
		answer = blocks[0][1]
	}
	var value any
	if err := json.Unmarshal([]byte(answer), &value); err != nil {
		return "", fmt.Errorf("it is not JSON: %w", err)
	}
	schema, err := resolve(node.Schema)
	if err == nil {
		err = schema.Validate(value)
	}
	if err != nil {
		return "", errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	var compact bytes.Buffer
	err = json.Compact(&compact, []byte(answer))
	return compact.String(), err
}
