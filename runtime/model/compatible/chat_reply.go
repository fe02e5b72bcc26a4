package compatible

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

type chunk struct {
	Error   json.RawMessage `json:"error"`
	Choices []struct {
		Delta delta `json:"delta"`
		// Message comes from a server that does not stream.
		Message *delta `json:"message"`
		Finish  string `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		Input   int64 `json:"prompt_tokens"`
		Output  int64 `json:"completion_tokens"`
		Details struct {
			Cached  int64 `json:"cached_tokens"`
			Written int64 `json:"cache_write_tokens"`
		} `json:"prompt_tokens_details"`
		bill
	} `json:"usage"`
}

// bill is OpenRouter's. Other servers may mean something else by "cost", which must not spoil the reply.
type bill struct {
	Cost   json.RawMessage `json:"cost"`
	OwnKey bool            `json:"is_byok"`
	Parts  json.RawMessage `json:"cost_details"`
}

// dollars returns nil if no cost is stated. With the operator's own key, the model's maker bills besides.
func (b bill) dollars() (cost *float64) {
	if json.Unmarshal(b.Cost, &cost) != nil || cost == nil || *cost < 0 {
		return nil
	}
	var details struct {
		Upstream float64 `json:"upstream_inference_cost"`
	}
	if b.OwnKey && json.Unmarshal(b.Parts, &details) == nil {
		*cost += max(0, details.Upstream)
	}
	return cost
}

type delta struct {
	Content textOrPieces `json:"content"`
	Refusal string       `json:"refusal"`
	reasoning
	Calls []struct {
		Index    *int   `json:"index"`
		ID       string `json:"id"`
		Function struct {
			Name      string          `json:"name"`
			Arguments json.RawMessage `json:"arguments"`
		} `json:"function"`
		Extra json.RawMessage `json:"extra_content"`
	} `json:"tool_calls"`
}

// textOrPieces is text that may come as a list of pieces.
type textOrPieces string

func (l *textOrPieces) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, (*string)(l))
	}
	var pieces []piece
	err := json.Unmarshal(data, &pieces)
	for _, p := range pieces {
		*l += textOrPieces(p.Text)
	}
	return err
}

type pending struct {
	nativeCall
	index int
	name  string
	args  []byte
}

// reader gathers a stream.
type reader struct {
	enough   func(name string, args []byte) bool
	onText   func(string)
	text     strings.Builder
	thinking thinkFilter
	thoughts strings.Builder
	reasoned bool
	details  []detail
	calls    []*pending
	finished bool
	finish   model.Finish
	usage    transcript.Usage
	cost     *float64
}

func (r *reader) take(data []byte) (done bool, err error) {
	if string(data) == "[DONE]" {
		r.finished = true
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, wire.ErrUnfinished
	}
	if u := c.Usage; u != nil {
		r.usage = transcript.Usage{Input: u.Input, Cached: u.Details.Cached, Written: u.Details.Written, Output: u.Output}
		r.cost = u.dollars()
	}
	if present(c.Error) {
		return false, wire.Classify(0, c.Error)
	}
	if len(c.Choices) == 0 {
		return false, nil
	}
	choice := c.Choices[0]
	r.add(cmp.Or(choice.Message, &choice.Delta))
	if n := len(r.calls); n > 0 && r.enough != nil && r.enough(r.calls[n-1].name, r.calls[n-1].args) {
		r.finished, r.finish = true, model.CutOff
		return true, nil
	}
	switch choice.Finish {
	case "error", "insufficient_system_resource":
		return false, wire.ErrUnfinished
	case "length":
		r.finish = model.CutOff
	case "content_filter":
		r.finish = model.Blocked
	}
	r.finished = r.finished || choice.Finish != "" || choice.Message != nil
	return false, nil
}

func present(raw json.RawMessage) bool { return len(raw) > 0 && string(raw) != "null" }

func (r *reader) add(d *delta) {
	if text := r.thinking.strip(string(d.Content) + d.Refusal); text != "" {
		r.text.WriteString(text)
		r.onText(text)
	}
	if d.Thoughts != nil {
		r.reasoned = true
		r.thoughts.WriteString(*d.Thoughts)
	}
	for _, next := range d.Details {
		if n := len(r.details); n == 0 || !r.details[n-1].join(next) {
			r.details = append(r.details, next)
		}
	}
	for _, fragment := range d.Calls {
		c := r.call(fragment.Index, fragment.ID, fragment.Function.Name)
		c.ID, c.name = cmp.Or(c.ID, fragment.ID), cmp.Or(c.name, fragment.Function.Name)
		if present(fragment.Extra) {
			c.Extra = fragment.Extra
		}
		var args string
		if json.Unmarshal(fragment.Function.Arguments, &args) != nil {
			args = string(fragment.Function.Arguments) // some servers send the object itself
		}
		c.args = append(c.args, args...)
	}
}

// call finds the call that a fragment continues, or starts one. Some servers give no index, or 0 to every call.
func (r *reader) call(index *int, id, name string) *pending {
	for _, c := range slices.Backward(r.calls) {
		if index != nil && c.index != *index {
			continue
		}
		if name == "" || c.name == "" || id == c.ID && !json.Valid(c.args) {
			return c
		}
		break
	}
	r.calls = append(r.calls, &pending{index: *cmp.Or(index, new(0))})
	return r.calls[len(r.calls)-1]
}

func (r *reader) reply() model.Reply {
	var calls []transcript.Call
	kept := native{reasoning: reasoning{Details: r.details}}
	if r.reasoned {
		kept.Thoughts = new(r.thoughts.String())
	}
	for _, c := range r.calls {
		calls = append(calls, transcript.Call{Name: c.name, Args: cmp.Or(string(c.args), "{}")})
		kept.Calls = append(kept.Calls, c.nativeCall)
	}
	msg := wire.Answer(r.text.String()+r.thinking.rest(), calls)
	// Servers want reasoning back only with calls.
	if len(calls) > 0 {
		msg.Native, _ = json.Marshal(kept)
	}
	// Reasoning is billed, also when the stream broke before its counts came.
	if r.usage.Empty() && r.thoughts.Len() > 0 {
		r.usage.Output = int64(r.thoughts.Len()/3 + msg.Tokens())
	}
	return model.Reply{Message: msg, Finish: r.finish, Usage: r.usage, Cost: r.cost}
}
