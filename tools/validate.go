package tools

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

const (
	largestArguments = 4 << 20
	deepestArguments = 64
	// longestComplaint bounds the reason for a refusal, which may quote a whole value.
	longestComplaint = 1000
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
	if err := checkExtent(args); err != nil {
		return err
	}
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
		return fmt.Errorf("invalid arguments: %s\nExpected: %s", complaint(err), v.raw)
	}
	return nil
}

// checkExtent refuses arguments that are too large or too deep before anything parses them.
func checkExtent(args string) error {
	if len(args) > largestArguments {
		return fmt.Errorf("invalid arguments: they are over the limit of %d MiB; do the work in parts", largestArguments>>20)
	}
	// Single quotes are not JSON, but mend reads them.
	depth, quote := 0, byte(0)
	for i := 0; i < len(args); i++ {
		switch c := args[i]; {
		case quote != 0 && c == '\\':
			i++
		case c == quote:
			quote = 0
		case quote != 0:
		case c == '"' || c == '\'':
			quote = c
		case c == ']' || c == '}':
			depth--
		case c == '[' || c == '{':
			depth++
			if depth > deepestArguments {
				return fmt.Errorf("invalid arguments: they nest over the limit of %d levels", deepestArguments)
			}
		}
	}
	return nil
}

// complaint keeps both ends of a long reason: the parameter is named first, and its limit last.
func complaint(err error) string {
	text := strings.TrimPrefix(err.Error(), "validating root: ")
	if len(text) <= longestComplaint {
		return text
	}
	return strings.ToValidUTF8(text[:longestComplaint/2]+" … "+text[len(text)-longestComplaint/2:], "")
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
