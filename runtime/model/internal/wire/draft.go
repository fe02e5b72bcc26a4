package wire

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"remora/internal/transcript"
	"remora/runtime/model"
)

// ErrUnfinished is a stream that ended without saying why.
var ErrUnfinished = errors.New("the reply broke off")

// Draft gathers a chat reply from a stream. A provider embeds it in its reader.
type Draft struct {
	// Reply takes the usage, the cost and the provider's own data. Close adds the text and the calls.
	model.Reply
	OnText func(string)
	Text   strings.Builder
	Calls  []*Call
	// Finished means that the stream has said why it ends.
	Finished bool
}

// Call is a call whose arguments may still be arriving.
type Call struct {
	Index int
	Name  string
	Args  []byte
	// ID and Extra are the provider's own.
	ID    string
	Extra json.RawMessage
}

// Say adds a piece of visible text.
func (d *Draft) Say(text string) {
	d.Text.WriteString(text)
	d.OnText(text)
}

// CallFor finds the call that a fragment continues, or starts one. Some servers give no index, or 0 to every call.
func (d *Draft) CallFor(index *int, id, name string) *Call {
	for _, c := range slices.Backward(d.Calls) {
		if index != nil && c.Index != *index {
			continue
		}
		if name == "" || c.Name == "" || id == c.ID && !json.Valid(c.Args) {
			return c
		}
		break
	}
	d.Calls = append(d.Calls, &Call{Index: *cmp.Or(index, new(0))})
	return d.Calls[len(d.Calls)-1]
}

// End records why the reply ends.
func (d *Draft) End(finish model.Finish) { d.Finished, d.Finish = true, finish }

// Close returns what a provider's Chat must, once its stream has ended with err. Each call gets
// an id of our own, since providers omit or repeat theirs; those stay in the provider's data.
func (d *Draft) Close(ctx context.Context, err error, key string) (model.Reply, error) {
	d.Message.Role = transcript.Assistant
	if d.Text.Len() > 0 {
		d.Message.Parts = []transcript.Part{{Text: d.Text.String()}}
	}
	for _, c := range d.Calls {
		d.Message.Calls = append(d.Message.Calls, transcript.Call{ID: model.NewCallID(), Name: c.Name, Args: string(c.Args)})
	}
	if err == nil && d.Finished {
		return d.Reply, nil
	}
	return d.Reply, cmp.Or[error](ctx.Err(), withoutKey(cmp.Or(err, ErrUnfinished), key))
}
