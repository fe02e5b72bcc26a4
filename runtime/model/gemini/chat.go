package gemini

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

func stream(ctx context.Context, at model.Endpoint, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{Draft: wire.Draft{OnText: onText}}
	err := wire.Stream(ctx, at, modelPath(wire.ModelName(req))+":streamGenerateContent?alt=sse", newRequest(req), r.take)
	if slices.ContainsFunc(r.parts, func(p part) bool { return !p.plain() }) {
		r.Message.Native, _ = json.Marshal(r.parts)
	}
	return r.Close(ctx, err, at.Key)
}

// chunk is one event of a stream, or the whole of an answer that is not streamed.
type chunk struct {
	Error      json.RawMessage `json:"error"`
	Candidates []struct {
		Content   content   `json:"content"`
		Finish    string    `json:"finishReason"`
		Grounding grounding `json:"groundingMetadata"`
	} `json:"candidates"`
	Feedback *struct {
		BlockReason string     `json:"blockReason"`
		Ratings     []struct{} `json:"safetyRatings"`
	} `json:"promptFeedback"`
	Usage struct {
		Prompt   int64 `json:"promptTokenCount"`
		Found    int64 `json:"toolUsePromptTokenCount"`
		Cached   int64 `json:"cachedContentTokenCount"`
		Reply    int64 `json:"candidatesTokenCount"`
		Thoughts int64 `json:"thoughtsTokenCount"`
	} `json:"usageMetadata"`
}

type reader struct {
	wire.Draft
	// parts is the reply as Gemini wants it back. It is kept if it holds more than plain text.
	parts []part
}

// take is never done, since the token counts may follow the end.
func (r *reader) take(data []byte) (done bool, err error) {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, fmt.Errorf("the reply cannot be read: %w", err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return false, wire.Classify(0, c.Error)
	}
	if u := c.Usage; u.Prompt > 0 {
		r.Usage = transcript.Usage{Input: u.Prompt, Cached: u.Cached, Output: u.Reply + u.Thoughts}
	}
	if len(c.Candidates) == 0 {
		if f := c.Feedback; f != nil && (f.BlockReason != "" || len(f.Ratings) == 0) {
			r.End(model.Blocked)
		}
		return false, nil
	}
	for _, p := range c.Candidates[0].Content.Parts {
		r.add(p)
	}
	// An unspecified reason marks a checkpoint in the middle of a stream.
	if reason := c.Candidates[0].Finish; reason != "" && reason != "FINISH_REASON_UNSPECIFIED" {
		r.End(finish(reason))
	}
	return false, nil
}

func (r *reader) add(p part) {
	text := *cmp.Or(p.Text, new(""))
	kept := part{Signature: p.Signature, Thought: p.Thought}
	switch {
	case p.Call != nil:
		args := readable(p.Call.Args)
		kept.Call = &call{ID: p.Call.ID, Name: wire.Name(p.Call.Name), Args: args}
		r.Calls = append(r.Calls, &wire.Call{Name: p.Call.Name, Args: args})
	case kept.Signature == "" && (p.Thought || text == ""):
		return
	default:
		kept.Text = &text
		if !p.Thought && text != "" {
			r.Say(text)
		}
	}
	// A signed part must stay as it came, so only plain text is joined.
	if n := len(r.parts); n > 0 && kept.plain() && r.parts[n-1].plain() {
		*r.parts[n-1].Text += text
	} else {
		r.parts = append(r.parts, kept)
	}
}

// readable undoes the escaping of <, > and &, since people read the arguments.
func readable(args json.RawMessage) []byte {
	var fields any
	in := json.NewDecoder(bytes.NewReader(args))
	in.UseNumber()
	if in.Decode(&fields) != nil || fields == nil {
		return []byte("{}")
	}
	var text bytes.Buffer
	out := json.NewEncoder(&text)
	out.SetEscapeHTML(false)
	_ = out.Encode(fields) // it was just decoded from JSON
	return bytes.TrimSpace(text.Bytes())
}

func finish(reason string) model.Finish {
	switch reason {
	case "STOP", "OTHER":
		return model.Complete
	case "MAX_TOKENS", "CONTINUATION":
		return model.CutOff
	case "MALFORMED_FUNCTION_CALL", "UNEXPECTED_TOOL_CALL", "TOO_MANY_TOOL_CALLS", "MISSING_THOUGHT_SIGNATURE", "MALFORMED_RESPONSE":
		return model.Malformed
	}
	return model.Blocked
}
