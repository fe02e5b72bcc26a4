package tools

import (
	"encoding/json"
	"fmt"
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

// decode fills in defaults, validates, and stores the arguments in the input struct.
func (v *validator) decode(args string, into any) error {
	if strings.TrimSpace(args) == "" {
		args = "{}"
	}
	var instance any
	err := json.Unmarshal([]byte(args), &instance)
	if err == nil {
		err = v.resolved.ApplyDefaults(&instance)
	}
	if err == nil {
		err = v.resolved.Validate(instance)
	}
	var filled []byte
	if err == nil {
		filled, err = json.Marshal(instance)
	}
	if err == nil {
		err = json.Unmarshal(filled, into)
	}
	if err != nil {
		return fmt.Errorf("invalid arguments: %s\nExpected: %s", strings.TrimPrefix(err.Error(), "validating root: "), v.raw)
	}
	return nil
}
