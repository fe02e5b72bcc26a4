package model

import (
	"context"
	"errors"
	"strings"
	"time"
)

// Router sends each request to its model's provider, and retries what may pass.
type Router struct {
	// Providers is keyed by the part of a model's name before the slash.
	Providers map[string]Provider
	// Order is the configured models; the first is the default.
	Order []string
}

const (
	attempts     = 3
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
)

// Stream is Provider.Stream, except that onText gets the whole text so far, since a retry starts it afresh.
func (r *Router) Stream(ctx context.Context, req Request, onText func(soFar string)) (Reply, error) {
	if req.Model == "" && len(r.Order) > 0 {
		req.Model = r.Order[0]
	}
	name, _, _ := strings.Cut(req.Model, "/")
	provider := r.Providers[name]
	if provider == nil {
		return Reply{}, &Error{Fault: NotSet, Detail: req.Model}
	}
	for attempt, pause := 1, firstPause; ; attempt, pause = attempt+1, pause*3 {
		var text strings.Builder
		reply, err := provider.Stream(ctx, req, func(piece string) {
			text.WriteString(piece)
			onText(text.String())
		})
		reply.Message.Model = req.Model
		failure, ok := errors.AsType[*Error](err)
		if !ok || attempt == attempts || !failure.passing() {
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, ctx.Err()
		case <-time.After(max(pause, failure.RetryAfter)):
		}
	}
}

func (e *Error) passing() bool {
	return e.RetryAfter <= longestPause && (e.Fault == RateLimited || e.Fault == Unavailable || e.Fault == Unreachable)
}
