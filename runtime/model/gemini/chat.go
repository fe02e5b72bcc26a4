package gemini

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

func stream(ctx context.Context, at model.Endpoint, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{onText: onText}
	path := modelPath(wire.ModelName(req)) + ":streamGenerateContent?alt=sse"
	err := wire.Stream(ctx, at, path, newRequest(req), func(data []byte) (bool, error) { return false, r.take(data) })
	if err == nil && !r.finished {
		err = wire.ErrUnfinished
	}
	return r.reply(), wire.Failure(ctx, err, at.Key)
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

func (r *reader) take(data []byte) error {
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return fmt.Errorf("the reply cannot be read: %w", err)
	}
	if len(c.Error) > 0 && string(c.Error) != "null" {
		return wire.Classify(0, c.Error)
	}
	if u := c.Usage; u.Prompt > 0 {
		r.usage = transcript.Usage{Input: u.Prompt, Cached: u.Cached, Output: u.Reply + u.Thoughts}
	}
	if len(c.Candidates) == 0 {
		if f := c.Feedback; f != nil && (f.BlockReason != "" || len(f.Ratings) == 0) {
			r.finished, r.finish = true, model.Blocked
		}
		return nil
	}
	for _, p := range c.Candidates[0].Content.Parts {
		r.add(p)
	}
	// An unspecified reason marks a checkpoint in the middle of a stream.
	if reason := c.Candidates[0].Finish; reason != "" && reason != "FINISH_REASON_UNSPECIFIED" {
		r.finished, r.finish = true, finish(reason)
	}
	return nil
}

func (r *reader) add(p part) {
	var text string
	if p.Text != nil {
		text = *p.Text
	}
	kept := part{Signature: p.Signature, Thought: p.Thought}
	switch {
	case p.Call != nil:
		args := readable(p.Call.Args)
		kept.Call = &call{ID: p.Call.ID, Name: wire.Name(p.Call.Name), Args: args}
		r.calls = append(r.calls, transcript.Call{Name: p.Call.Name, Args: string(args)})
	case kept.Signature == "" && (p.Thought || text == ""):
		return
	default:
		kept.Text = &text
		if !p.Thought && text != "" {
			r.text.WriteString(text)
			r.onText(text)
		}
	}
	r.keep = r.keep || !kept.plain()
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

func (r *reader) reply() model.Reply {
	msg := wire.Answer(r.text.String(), r.calls)
	if r.keep {
		msg.Native, _ = json.Marshal(r.parts)
	}
	return model.Reply{Message: msg, Finish: r.finish, Usage: r.usage}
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
