package openai

import (
	"context"
	"encoding/json"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

func stream(ctx context.Context, at model.Endpoint, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{Draft: wire.Draft{OnText: onText}, enough: req.Enough}
	err := wire.Stream(ctx, at, "/responses", newRequest(req), r.take)
	if len(r.items) > 0 {
		r.Message.Native, _ = json.Marshal(r.items)
	}
	return r.Close(ctx, err, at.Key)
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

type reader struct {
	wire.Draft
	enough func(name string, args []byte) bool
	// textIndex is the item that the last text belonged to.
	textIndex int
	items     []json.RawMessage
}

func (r *reader) take(data []byte) (done bool, err error) {
	var e event
	if err := json.Unmarshal(data, &e); err != nil {
		return false, wire.ErrUnfinished
	}
	switch e.Type {
	case "response.output_text.delta", "response.refusal.delta":
		if r.Text.Len() > 0 && e.Index != r.textIndex {
			e.Delta = "\n\n" + e.Delta
		}
		r.textIndex = e.Index
		r.Say(e.Delta)
	case "response.function_call_arguments.delta":
		c := r.CallFor(&e.Index, "", "")
		c.Args = append(c.Args, e.Delta...)
		if r.enough != nil && r.enough(c.Name, c.Args) {
			r.End(model.CutOff)
		}
	case "response.output_item.added", "response.output_item.done":
		// Hidden reasoning is billed, also when the stream breaks before its counts come.
		r.Usage.Output = max(r.Usage.Output, 1)
		var item itemHeader
		if json.Unmarshal(e.Item, &item) == nil && item.Type == "function_call" {
			c := r.CallFor(&e.Index, "", "")
			c.Name, c.Args = item.Name, []byte(item.Arguments)
		}
		if e.Type == "response.output_item.done" {
			r.items = append(r.items, e.Item)
		}
	case "response.completed", "response.incomplete":
		u := e.Response.Usage
		r.Finished = true
		r.Usage = transcript.Usage{Input: u.Input, Cached: u.Details.Cached, Written: u.Details.Written, Output: u.Output}
		if e.Response.Incomplete.Reason == "content_filter" {
			r.Finish = model.Blocked
		} else if e.Type == "response.incomplete" {
			r.Finish = model.CutOff
		}
	case "response.failed":
		return false, wire.Classify(0, e.Response.Error)
	case "error", "":
		return false, wire.Classify(0, data)
	}
	return r.Finished, nil
}
