package model

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/metrics"
	"remora/internal/transcript"
	"remora/locales"
)

// Router sends each request to its model's provider. It retries what may pass,
// makes up for what a model lacks, and falls back to the other models. It is safe
// for concurrent use once its fields are set.
type Router struct {
	// Providers is keyed by the part of a model's name before the slash.
	Providers map[string]Provider
	// Order is the configured models; the first is the default, and the rest take over.
	Order []string
	// TextTools and NoVision name models that lack tool calling or vision but do not say so.
	TextTools, NoVision []string
	// WriteLimit holds, by provider, the bytes at which a streaming write_file is cut and saved.
	WriteLimit map[string]int
	// ReadPicture, if set, returns the text in a picture.
	ReadPicture func(context.Context, chat.ID, transcript.Image) (string, error)
	Log         *slog.Logger

	lacks   sync.Map // lack → true
	outages sync.Map // model → outage
}

// outage keeps a model that has failed from delaying every step.
type outage struct {
	failure *Error
	until   time.Time
}

const (
	attempts     = 3
	firstPause   = 500 * time.Millisecond
	longestPause = 30 * time.Second
	rest         = 5 * time.Minute
)

// Stream is Provider.Stream, except that onText gets the whole text so far, since a retry starts it afresh.
func (r *Router) Stream(ctx context.Context, req Request, onText func(soFar string)) (Reply, error) {
	if req.Model == "" && len(r.Order) > 0 {
		req.Model = r.Order[0]
	}
	wanted, cause := req.Model, r.outage(req.Model)
	known := cause != nil
	for _, req.Model = range r.candidates(wanted) {
		reply, err := r.insist(ctx, req, onText)
		if failure, ok := errors.AsType[*Error](err); ok && failure.disables() {
			r.outages.Store(req.Model, outage{failure, time.Now().Add(rest)})
			r.warn("a model is not available", req.Model, err)
			if req.Model == wanted {
				cause = failure
			}
			continue
		}
		if err == nil {
			r.outages.Delete(req.Model)
		}
		// A chat hears of an outage when it is found, and not again at every step.
		if err == nil && req.Model != wanted && (!known || lastModel(req.Messages) != req.Model) {
			reply.Notice = takeover(cause).Code("Wanted", wanted).Code("Model", req.Model)
		}
		return reply, err
	}
	return Reply{Message: transcript.Message{Model: wanted}}, cause
}

// candidates puts the wanted model first, and those that failed lately last.
func (r *Router) candidates(wanted string) []string {
	var well, resting []string
	for i, name := range slices.Concat([]string{wanted}, r.Order) {
		switch {
		case i > 0 && name == wanted:
		case r.outage(name) != nil:
			resting = append(resting, name)
		default:
			well = append(well, name)
		}
	}
	return append(well, resting...)
}

func (r *Router) outage(name string) *Error {
	value, _ := r.outages.Load(name)
	if o, ok := value.(outage); ok && time.Now().Before(o.until) {
		return o.failure
	}
	return nil
}

func takeover(cause *Error) locales.Text {
	if cause != nil && (cause.Fault == Quota || cause.Fault == RateLimited) {
		return locales.New("model.fallback_quota")
	}
	return locales.New("model.fallback")
}

func lastModel(history []transcript.Message) string {
	for _, msg := range slices.Backward(history) {
		if msg.Model != "" {
			return msg.Model
		}
	}
	return ""
}

// insist asks one model until it answers or is not worth asking again.
func (r *Router) insist(ctx context.Context, req Request, onText func(string)) (Reply, error) {
	prefix, _, _ := strings.Cut(req.Model, "/")
	provider := r.Providers[prefix]
	if provider == nil {
		return Reply{}, &Error{Fault: NotSet, Detail: req.Model}
	}
	req.Enough = longWrite(r.WriteLimit[prefix])
	for attempt, pause := 1, firstPause; ; {
		began := time.Now()
		reply, err := r.ask(ctx, provider, req, onText)
		metrics.ModelCall(prefix, resultOf(err), began)
		reply.Message.Model = req.Model
		failure, failed := errors.AsType[*Error](err)
		if (err == nil || failed && failure.Fault == Unavailable) && salvage(req, &reply) {
			return reply, nil
		}
		switch {
		case !failed:
			return reply, err
		case r.adapt(&req, failure):
			r.warn("a request was refused, and is sent again in another form", req.Model, err)
			continue
		case attempt == attempts || !failure.passing():
			return reply, err
		}
		select {
		case <-ctx.Done():
			return reply, ctx.Err()
		case <-time.After(max(pause, failure.RetryAfter)):
			attempt, pause = attempt+1, pause*3
		}
	}
}

func resultOf(err error) string {
	if failure, ok := errors.AsType[*Error](err); ok {
		return string(failure.Fault)
	} else if err != nil {
		return "stopped"
	}
	return "ok"
}

func (r *Router) warn(what, name string, err error) {
	cmp.Or(r.Log, slog.Default()).Warn(what, "model", name, "error", err)
}

func (e *Error) passing() bool {
	return e.RetryAfter <= longestPause && (e.Fault == RateLimited || e.Fault == Unavailable || e.Fault == Unreachable)
}

// disables tells a fault of the model, for which another may stand in, from a fault of the request.
func (e *Error) disables() bool {
	return !slices.Contains([]Fault{Overflow, Rejected, NoTools, NoVision}, e.Fault)
}
