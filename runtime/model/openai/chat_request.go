package openai

import (
	"encoding/json"
	"strings"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

type request struct {
	Model        string `json:"model"`
	Instructions string `json:"instructions,omitempty"`
	Tools        []tool `json:"tools,omitempty"`
	// Input holds items, and the model's own as it sent them.
	Input   []any    `json:"input"`
	Include []string `json:"include,omitempty"`
	Stream  bool     `json:"stream"`
	Store   bool     `json:"store"`
}

type tool struct {
	Type        string          `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict must be said to be false, or every optional argument becomes required.
	Strict bool `json:"strict"`
}

type item struct {
	Type      string  `json:"type,omitempty"`
	Role      string  `json:"role,omitempty"`
	Content   []piece `json:"content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    string  `json:"output,omitempty"`
}

type piece struct {
	Type  string `json:"type"`
	Text  string `json:"text,omitempty"`
	Image string `json:"image_url,omitempty"`
}

func newRequest(req model.Request) request {
	out := request{Model: wire.ModelName(req), Instructions: req.System, Stream: true}
	// The models from before reasoning refuse this.
	if !strings.HasPrefix(out.Model, "gpt-4") {
		out.Include = []string{"reasoning.encrypted_content"}
	}
	for _, t := range req.Tools {
		out.Tools = append(out.Tools, tool{Type: "function", Name: t.Name, Description: t.Description, Parameters: wire.Schema(t.Schema)})
	}
	var ids []string
	for _, msg := range req.Messages {
		switch msg.Role {
		case transcript.Assistant:
			var items []any
			items, ids = assistantItems(req, msg)
			out.Input = append(out.Input, items...)
		case transcript.Tool:
			for i, result := range msg.Results[:min(len(ids), len(msg.Results))] {
				out.Input = append(out.Input, item{Type: "function_call_output", CallID: ids[i], Output: wire.Output(result)})
			}
		default:
			if content := userContent(msg); content != nil {
				out.Input = append(out.Input, item{Role: "user", Content: content})
			}
		}
	}
	return out
}

func userContent(msg transcript.Message) (content []piece) {
	for _, part := range msg.Parts {
		if part.Image != nil {
			content = append(content, piece{Type: "input_image", Image: wire.DataURL(part.Image.MIME, part.Image.Data)})
		} else if part.Text != "" {
			content = append(content, piece{Type: "input_text", Text: part.Text})
		}
	}
	return content
}

// assistantItems returns a past reply's items and the ids of its calls: as this model sent them, if it did and would take them back.
func assistantItems(req model.Request, msg transcript.Message) (items []any, ids []string) {
	native, _ := wire.Native[[]json.RawMessage](req, msg)
	kept := 0
	for _, raw := range native {
		var head itemHeader
		if json.Unmarshal(raw, &head) != nil || head.Type == "function_call" && head.Name != wire.Name(head.Name) {
			return rebuiltItems(msg)
		}
		items = append(items, raw)
		if head.Type == "function_call" {
			ids = append(ids, head.CallID)
		}
		// Reasoning is refused without an item after it.
		if head.Type != "reasoning" {
			kept = len(items)
		}
	}
	if kept == 0 || len(ids) != len(msg.Calls) {
		return rebuiltItems(msg)
	}
	return items[:kept], ids
}

// rebuiltItems makes items from the neutral message, as for a reply of another model.
func rebuiltItems(msg transcript.Message) (items []any, ids []string) {
	if text := wire.Text(msg); text != "" {
		items = append(items, item{Role: "assistant", Content: []piece{{Type: "output_text", Text: text}}})
	}
	for _, call := range msg.Calls {
		id := wire.Name(call.ID)
		items = append(items, item{Type: "function_call", CallID: id, Name: wire.Name(call.Name), Arguments: wire.Args(call)})
		ids = append(ids, id)
	}
	return items, ids
}
