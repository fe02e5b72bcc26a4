package modeltest

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"

	"remora/internal/transcript"
	"remora/runtime/model"
)

const unsigned = "skip_thought_signature_validator"

var (
	portableName = regexp.MustCompile(`^[\w-]{1,64}$`)
	// Gemini is stricter about what is declared.
	toolName      = regexp.MustCompile(`^[A-Za-z_][\w-]{0,63}$`)
	parameterName = regexp.MustCompile(`^[A-Za-z_]\w{0,63}$`)
)

// check holds a request to the rules of the strictest of the APIs.
func check(req *Request) error {
	switch {
	case req.Model == "":
		return errors.New("no model is named")
	case len(req.Messages) == 0 || req.Messages[0].Role != transcript.User:
		return errors.New("the first turn must be the user's")
	case req.Messages[len(req.Messages)-1].Role == transcript.Assistant:
		return errors.New("the last turn must not be the model's")
	}
	var open []transcript.Call
	seen := map[string]bool{}
	for i, msg := range req.Messages {
		if len(msg.Results) != len(open) {
			return fmt.Errorf("turn %d has %d results for %d calls", i, len(msg.Results), len(open))
		}
		for j, call := range open {
			result := &msg.Results[j]
			if result.CallID != call.ID || result.Name != "" && result.Name != call.Name {
				return fmt.Errorf("turn %d answers %s %s with the result of %s %s", i, call.Name, call.ID, result.Name, result.CallID)
			}
			result.Name = call.Name
		}
		if err := checkMessage(msg, seen); err != nil {
			return fmt.Errorf("turn %d: %w", i, err)
		}
		open = msg.Calls
	}
	return checkTools(req.Tools)
}

func checkMessage(msg transcript.Message, seen map[string]bool) error {
	if len(msg.Parts)+len(msg.Calls)+len(msg.Results) == 0 {
		return errors.New("it is empty")
	}
	for _, call := range msg.Calls {
		switch {
		case msg.Role != transcript.Assistant:
			return errors.New("only the model makes calls")
		case !portableName.MatchString(call.Name) || !portableName.MatchString(call.ID) || seen[call.ID]:
			return fmt.Errorf("call %q %q has an invalid name, or an invalid or repeated id", call.Name, call.ID)
		}
		seen[call.ID] = true
	}
	for _, part := range msg.Parts {
		if image := part.Image; image != nil && (http.DetectContentType(image.Data) != image.MIME || !slices.Contains([]string{"image/png", "image/jpeg"}, image.MIME)) {
			return fmt.Errorf("the picture is not a valid %s", image.MIME)
		}
	}
	return nil
}

// soundSchemas spares a benchmark from checking the same ones at every turn.
var soundSchemas sync.Map

func checkTools(tools []model.Tool) error {
	if len(tools) > 512 {
		return errors.New("more than 512 tools are declared")
	}
	seen := map[string]bool{}
	for _, tool := range tools {
		if !toolName.MatchString(tool.Name) || seen[tool.Name] {
			return fmt.Errorf("the tool name %q is invalid or repeated", tool.Name)
		}
		seen[tool.Name] = true
		if _, ok := soundSchemas.Load(string(tool.Schema)); ok {
			continue
		}
		var root schema
		if err := strictly(tool.Schema, &root); err != nil {
			return fmt.Errorf("the schema of %s: %w", tool.Name, err)
		}
		if root.Type != "object" || root.Properties == nil || !root.sound() {
			return fmt.Errorf("the schema of %s is no object, requires an unknown property, or has an array without items", tool.Name)
		}
		for name := range root.Properties {
			if !parameterName.MatchString(name) {
				return fmt.Errorf("the parameter name %q of %s is invalid", name, tool.Name)
			}
		}
		soundSchemas.Store(string(tool.Schema), true)
	}
	return nil
}

// schema has only the keywords that every API takes.
type schema struct {
	Type, Description           string
	Enum, Required              []string
	Properties                  map[string]*schema
	Items, AdditionalProperties *schema
	AnyOf                       []*schema
}

func (s *schema) sound() bool {
	if s == nil {
		return true
	}
	inner := append([]*schema{s.Items, s.AdditionalProperties}, s.AnyOf...)
	for _, property := range s.Properties {
		inner = append(inner, property)
	}
	return (s.Type != "array" || s.Items != nil) &&
		!slices.ContainsFunc(s.Required, func(name string) bool { return s.Properties[name] == nil }) &&
		!slices.ContainsFunc(inner, func(s *schema) bool { return !s.sound() })
}

// strictly refuses unknown fields, as the APIs do.
func strictly(data []byte, into any) error {
	in := json.NewDecoder(bytes.NewReader(data))
	in.DisallowUnknownFields()
	return in.Decode(into)
}

func encode(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }

func picture(url string) (transcript.Part, error) {
	mime, data, _ := strings.Cut(strings.TrimPrefix(url, "data:"), ";base64,")
	raw, err := base64.StdEncoding.DecodeString(data)
	return transcript.Part{Image: &transcript.Image{MIME: mime, Data: raw}}, err
}

// turn returns the newest message if it has this role, and otherwise starts one.
func (r *Request) turn(role transcript.Role) *transcript.Message {
	if n := len(r.Messages); n == 0 || r.Messages[n-1].Role != role {
		r.Messages = append(r.Messages, transcript.Message{Role: role})
	}
	return &r.Messages[len(r.Messages)-1]
}

// addOutput adds a result from an API that has no mark for failure.
func (r *Request) addOutput(id, output string) {
	text, failed := strings.CutPrefix(output, "Error: ")
	msg := r.turn(transcript.Tool)
	msg.Results = append(msg.Results, transcript.Result{CallID: id, Text: text, Failed: failed})
}
