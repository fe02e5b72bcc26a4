// Package gemini speaks Google's Gemini API.
package gemini

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"strings"
	"sync"

	"google.golang.org/genai"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

type provider struct {
	key    string
	client func() (*genai.Client, error)
}

// New returns the provider. It does nothing until the first call.
func New(at model.Endpoint) model.Provider {
	return &provider{key: at.Key, client: sync.OnceValues(func() (*genai.Client, error) {
		return genai.NewClient(context.Background(), &genai.ClientConfig{
			APIKey: at.Key, Backend: genai.BackendGeminiAPI, HTTPClient: wire.NewClient(at),
			// The default, v1, lacks the preview models and the -latest aliases.
			HTTPOptions: genai.HTTPOptions{BaseURL: at.URL, APIVersion: "v1beta"},
		})
	})}
}

func (p *provider) Stream(ctx context.Context, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{onText: onText}
	err := p.read(ctx, req, &r)
	return r.reply(), wire.Failure(ctx, err, p.key)
}

func (p *provider) read(ctx context.Context, req model.Request, r *reader) error {
	client, err := p.client()
	if err != nil {
		return err
	}
	config := &genai.GenerateContentConfig{
		AutomaticContinuation: new(false),
		// The SDK would copy the history, pictures included, through generic maps several times. This way it is encoded once.
		HTTPOptions: &genai.HTTPOptions{ExtrasRequestProvider: func(map[string]any) map[string]any { return body(req) }},
	}
	var broken error
	for chunk, err := range client.Models.GenerateContentStream(wire.Quietly(ctx, &broken), wire.ModelName(req), nil, config) {
		if refused, ok := errors.AsType[genai.APIError](err); ok {
			text, _ := json.Marshal(refused)
			return wire.Sort(0, text)
		} else if err != nil {
			return cmp.Or(broken, err)
		}
		r.take(chunk)
	}
	if !r.finished {
		return cmp.Or(broken, wire.ErrUnfinished)
	}
	return nil
}

// reader gathers a stream.
type reader struct {
	onText func(string)
	text   strings.Builder
	calls  []transcript.Call
	// parts is the reply as Gemini wants it back, and keep says that it holds more than the text.
	parts    []part
	keep     bool
	finished bool
	finish   model.Finish
	usage    transcript.Usage
}

func (r *reader) take(chunk *genai.GenerateContentResponse) {
	if u := chunk.UsageMetadata; u != nil && u.PromptTokenCount > 0 {
		r.usage = transcript.Usage{
			Input: int64(u.PromptTokenCount), Cached: int64(u.CachedContentTokenCount),
			Output: int64(u.CandidatesTokenCount) + int64(u.ThoughtsTokenCount),
		}
	}
	if len(chunk.Candidates) == 0 || chunk.Candidates[0] == nil {
		if f := chunk.PromptFeedback; f != nil && (f.BlockReason != "" || len(f.SafetyRatings) == 0) {
			r.finished, r.finish = true, model.Blocked
		}
		return
	}
	candidate := chunk.Candidates[0]
	if candidate.Content != nil {
		for _, p := range candidate.Content.Parts {
			if p != nil {
				r.add(p)
			}
		}
	}
	if candidate.FinishReason != "" {
		r.finished, r.finish = true, finish(candidate.FinishReason)
	}
}

func (r *reader) add(p *genai.Part) {
	kept := part{Signature: signature(p.ThoughtSignature), Thought: p.Thought}
	switch {
	case p.FunctionCall != nil:
		args := []byte("{}")
		if p.FunctionCall.Args != nil {
			args = plainJSON(p.FunctionCall.Args)
		}
		kept.Call = &call{ID: p.FunctionCall.ID, Name: wire.Name(p.FunctionCall.Name), Args: args}
		r.calls = append(r.calls, transcript.Call{Name: p.FunctionCall.Name, Args: string(args)})
	case kept.Signature == "" && (p.Thought || p.Text == ""):
		return
	default:
		kept.Text = &p.Text
		if !p.Thought && p.Text != "" {
			r.text.WriteString(p.Text)
			r.onText(p.Text)
		}
	}
	r.keep = r.keep || !kept.plain()
	// A signed part must stay as it came, so only plain text is joined.
	if n := len(r.parts); n > 0 && kept.plain() && r.parts[n-1].plain() {
		*r.parts[n-1].Text += p.Text
	} else {
		r.parts = append(r.parts, kept)
	}
}

// plainJSON leaves <, > and & as the model wrote them, since people read the arguments.
func plainJSON(value any) []byte {
	var text strings.Builder
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	_ = out.Encode(value) // it was just decoded from JSON
	return []byte(strings.TrimSpace(text.String()))
}

func (r *reader) reply() model.Reply {
	msg := wire.Answer(r.text.String(), r.calls)
	if r.keep {
		msg.Native, _ = json.Marshal(r.parts)
	}
	return model.Reply{Message: msg, Finish: r.finish, Usage: r.usage}
}

func finish(reason genai.FinishReason) model.Finish {
	switch reason {
	case "STOP", "OTHER", "FINISH_REASON_UNSPECIFIED":
		return model.Complete
	case "MAX_TOKENS", "CONTINUATION":
		return model.CutOff
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MISSING_THOUGHT_SIGNATURE", "MALFORMED_RESPONSE":
		return model.Malformed
	}
	return model.Blocked
}
