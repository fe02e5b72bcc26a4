package gemini

import (
	"encoding/json"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

type content struct {
	Role  string `json:"role,omitempty"`
	Parts []part `json:"parts"`
}

// part is also what Message.Native holds a list of.
type part struct {
	// Text is a pointer because a signature may come on an empty text.
	Text      *string   `json:"text,omitempty"`
	Thought   bool      `json:"thought,omitempty"`
	Inline    *blob     `json:"inlineData,omitempty"`
	Call      *call     `json:"functionCall,omitempty"`
	Response  *response `json:"functionResponse,omitempty"`
	Signature string    `json:"thoughtSignature,omitempty"`
}

func (p part) plain() bool { return p.Text != nil && p.Signature == "" }

type blob struct {
	MIME string `json:"mimeType"`
	Data []byte `json:"data"`
}

type call struct {
	ID   string          `json:"id,omitempty"`
	Name string          `json:"name"`
	Args json.RawMessage `json:"args"`
}

type response struct {
	ID       string            `json:"id,omitempty"`
	Name     string            `json:"name"`
	Response map[string]string `json:"response"`
}

type declaration struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Schema      json.RawMessage `json:"parametersJsonSchema"`
}

type tool struct {
	Declarations []declaration `json:"functionDeclarations,omitempty"`
	Search       *struct{}     `json:"googleSearch,omitempty"`
}

type request struct {
	System   *content  `json:"systemInstruction,omitempty"`
	Tools    []tool    `json:"tools,omitempty"`
	Contents []content `json:"contents"`
	Config   config    `json:"generationConfig,omitzero"`
}

func newRequest(req model.Request) request {
	r := request{Contents: contents(req)}
	if req.System != "" {
		r.System = &content{Parts: []part{{Text: &req.System}}}
	}
	if len(req.Tools) > 0 {
		declared := make([]declaration, len(req.Tools))
		for i, tool := range req.Tools {
			declared[i] = declaration{tool.Name, tool.Description, wire.Schema(tool.Schema)}
		}
		r.Tools = []tool{{Declarations: declared}}
	}
	return r
}

func contents(req model.Request) []content {
	turns := make([]content, 0, len(req.Messages))
	var calls []*call
	for i, msg := range req.Messages {
		turn := content{Role: "user"}
		switch msg.Role {
		case transcript.Assistant:
			turn = content{Role: "model", Parts: modelParts(req, msg)}
			calls = callsIn(turn.Parts)
		case transcript.Tool:
			for j, result := range msg.Results[:min(len(calls), len(msg.Results))] {
				key := "output"
				if result.Failed {
					key = "error"
				}
				turn.Parts = append(turn.Parts, part{Response: &response{calls[j].ID, calls[j].Name, map[string]string{key: result.Text}}})
			}
		default:
			turn.Parts = userParts(msg)
		}
		// A call may not follow another model turn, and results take a turn of their own.
		if i > 0 && req.Messages[i-1].Role == msg.Role {
			last := &turns[len(turns)-1]
			last.Parts = append(last.Parts, turn.Parts...)
		} else {
			turns = append(turns, turn)
		}
	}
	return turns
}

func userParts(msg transcript.Message) []part {
	var parts []part
	for _, p := range msg.Parts {
		if p.Image != nil {
			parts = append(parts, part{Inline: &blob{p.Image.MIME, p.Image.Data}})
		} else if p.Text != "" {
			parts = append(parts, part{Text: new(p.Text)})
		}
	}
	if len(parts) == 0 && len(msg.Calls) == 0 {
		return []part{{Text: new("(empty)")}}
	}
	return parts
}

func modelParts(req model.Request, msg transcript.Message) []part {
	if parts, ok := wire.Native[[]part](req, msg); ok && len(callsIn(parts)) == len(msg.Calls) {
		return parts
	}
	parts := userParts(msg)
	for i, c := range msg.Calls {
		p := part{Call: &call{ID: wire.Name(c.ID), Name: wire.Name(c.Name), Args: json.RawMessage(wire.Args(c))}}
		if i == 0 {
			p.Signature = wire.Unsigned
		}
		parts = append(parts, p)
	}
	return parts
}

func callsIn(parts []part) (calls []*call) {
	for _, p := range parts {
		if p.Call != nil {
			calls = append(calls, p.Call)
		}
	}
	return calls
}
