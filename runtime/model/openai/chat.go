package openai

import (
	"context"
	"encoding/json"
	"strings"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

func stream(ctx context.Context, at model.Endpoint, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{onText: onText, enough: req.Enough}
	err := wire.Stream(ctx, at, "/responses", newRequest(req), r.take)
	if err == nil && !r.finished {
		err = wire.ErrUnfinished
	}
	return r.reply(), wire.Failure(ctx, err, at.Key)
}

type event struct {
	Type     string          `json:"type"`
	Delta    string          `json:"delta"`
	Index    int             `json:"output_index"`
	Item     json.RawMessage `json:"item"`
	Error    json.RawMessage `json:"error"`
	Response struct {
		Error      json.RawMessage `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int64 `json:"input_tokens"`
			Output  int64 `json:"output_tokens"`
			Details struct {
				Cached  int64 `json:"cached_tokens"`
				Written int64 `json:"cache_write_tokens"`
			} `json:"input_tokens_details"`
		} `json:"usage"`
	} `json:"response"`
}

// itemHeader is what is read of an output item; the rest goes back untouched.
type itemHeader struct {
	Type      string `json:"type"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type pending struct {
	index int
	name  string
	args  []byte
}

// reader gathers a stream.
type reader struct {
	enough func(name string, args []byte) bool
	onText func(string)
	text   strings.Builder
	// textIndex is the item that the last text belonged to.
	textIndex int
	calls     []*pending
	items     []json.RawMessage
	finished  bool
	finish    model.Finish
	usage     transcript.Usage
}

func (r *reader) take(data []byte) (done bool, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, wire.ErrUnfinished
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		if r.text.Len() > 0 && e.Index != r.textIndex {
			e.Delta = "\n\n" + e.Delta
		}
		r.textIndex = e.Index
		r.text.WriteString(e.Delta)
		r.onText(e.Delta)
	case "response.function_call_arguments.delta":
		c := r.call(e.Index)
		c.args = append(c.args, e.Delta...)
		if r.enough != nil && r.enough(c.name, c.args) {
			r.finished, r.finish = true, model.CutOff
		}
	case "response.output_item.added", "response.output_item.done":
		// Hidden reasoning is billed, also when the stream breaks before its counts come.
		r.usage.Output = max(r.usage.Output, 1)
		var item itemHeader
		if json.Unmarshal(e.Item, &item) == nil && item.Type == "function_call" {
			c := r.call(e.Index)
			c.name, c.args = item.Name, []byte(item.Arguments)
		}
		if e.Type == "response.output_item.done" {
			r.items = append(r.items, e.Item)
		}
	case "response.completed", "response.incomplete":
		u := e.Response.Usage
		r.finished = true
		r.usage = transcript.Usage{Input: u.Input, Cached: u.Details.Cached, Written: u.Details.Written, Output: u.Output}
		if e.Response.Incomplete.Reason == "content_filter" {
			r.finish = model.Blocked
		} else if e.Type == "response.incomplete" {
			r.finish = model.CutOff
		}
	case "response.failed":
		return false, wire.Classify(0, e.Response.Error)
	case "error", "":
		return false, wire.Classify(0, data)
	}
	return r.finished, nil
}

func (r *reader) call(index int) *pending {
	for _, c := range r.calls {
		if c.index == index {
			return c
		}
	}
	r.calls = append(r.calls, &pending{index: index})
	return r.calls[len(r.calls)-1]
}

func (r *reader) reply() model.Reply {
	var calls []transcript.Call
	for _, c := range r.calls {
		calls = append(calls, transcript.Call{Name: c.name, Args: string(c.args)})
	}
	msg := wire.Answer(r.text.String(), calls)
	if len(r.items) > 0 {
		msg.Native, _ = json.Marshal(r.items)
	}
	return model.Reply{Message: msg, Finish: r.finish, Usage: r.usage}
}
