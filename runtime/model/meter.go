package model

import "context"

// Meter wraps each attempt that the Router makes, and may refuse it. An error
// of its own that is no *Error ends the request: nothing is retried, and no model stands in.
type Meter func(ctx context.Context, req Request, attempt func() (Reply, error)) (Reply, error)

type meterKey struct{}

// WithMeter has the requests made under a context pass through a meter.
func WithMeter(ctx context.Context, meter Meter) context.Context {
	return context.WithValue(ctx, meterKey{}, meter)
}

// metered is a provider whose calls pass through their context's meter.
type metered struct{ Streamer }

func (m metered) Stream(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	attempt := func() (Reply, error) { return m.Streamer.Stream(ctx, req, onText) }
	if meter, ok := ctx.Value(meterKey{}).(Meter); ok {
		return meter(ctx, req, attempt)
	}
	return attempt()
}

// Tokens estimates a request's size, on the high side.
func (r Request) Tokens() int {
	size := len(r.System)
	for _, tool := range r.Tools {
		size += len(tool.Description) + len(tool.Schema)
	}
	tokens := size / 3
	for _, msg := range r.Messages {
		tokens += msg.Tokens()
	}
	return tokens
}
