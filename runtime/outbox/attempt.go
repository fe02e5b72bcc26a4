package outbox

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/metrics"
	"remora/store"
)

const (
	firstRetry = 500 * time.Millisecond
	// earlyFailures take about five minutes, in which tries are frequent.
	earlyFailures         = 25
	earlyRetry, lateRetry = 15 * time.Second, time.Minute
	// A message is given up after about two days of failures while the bot is running.
	mostFailures = 3000
	// mostDoubts allows a send whose outcome is unknown one repeat.
	mostDoubts = 2
)

var (
	errAbsent      = errors.New("is not configured")
	errUnconfirmed = errors.New("the platform never confirmed it")
)

// sending is one part of a message, due to be sent.
type sending struct {
	// id is the same at each try, and no other part's.
	id    string
	to    chat.Address
	msg   chat.Outgoing
	part  int
	tries store.Tries
}

// outcome is what came of an attempt.
type outcome struct {
	chat.Receipt
	failure error
	// doubts is the new store.Tries.Doubts.
	doubts int
	// parts is set with a failure, unless the platform is absent.
	parts []chat.Part
}

// unconfirmed reports whether the part must not be sent again.
func (o outcome) unconfirmed() bool {
	return o.failure != nil && o.doubts >= mostDoubts && o.parts != nil
}

func (d *Sender) attempt(ctx context.Context, from chat.ID, s sending) outcome {
	s.msg = d.Secrets.For(from).Outgoing(s.msg)
	came := outcome{doubts: max(s.tries.Doubts, d.Tally.get(s.id))}
	adapter := d.Adapters[s.to.Platform]
	if adapter == nil {
		came.failure = fmt.Errorf("%s %w", s.to.Platform, errAbsent)
		return came
	}
	if came.doubts >= mostDoubts {
		came.failure = errUnconfirmed
	} else if came.doubts > 0 {
		came.failure = probe(ctx, adapter, s)
	}
	if came.failure == nil {
		d.send(ctx, adapter, s, &came)
	}
	if came.failure != nil {
		came.parts = partsOf(ctx, adapter, s.msg)
	}
	return came
}

// probe holds the one repeat back while the platform is down, where it would be wasted.
func probe(ctx context.Context, adapter chat.Adapter, s sending) error {
	remote, ok := adapter.(chat.Remote)
	if !ok {
		return nil
	}
	// If one call alone fails for this long, it may be the probe that is at fault.
	var call string
	if parts := remote.Parts(ctx, s.msg); s.tries.Failures < earlyFailures && s.part < len(parts) {
		call = parts[s.part].Call
	}
	return remote.Probe(ctx, s.to, call)
}

func partsOf(ctx context.Context, adapter chat.Adapter, msg chat.Outgoing) []chat.Part {
	if remote, ok := adapter.(chat.Remote); ok {
		return remote.Parts(ctx, msg)
	}
	return []chat.Part{{Files: len(msg.Files), Text: true}}
}

// send keeps the tally at what would hold if the bot were killed just then.
func (d *Sender) send(ctx context.Context, adapter chat.Adapter, s sending, came *outcome) {
	before := came.doubts
	doubtsAt := [...]int{chat.Unsent: before, chat.Written: before + 1, chat.Taken: mostDoubts}
	var mu sync.Mutex
	var reached chat.Stage
	came.Receipt, came.failure = adapter.Send(chat.WatchStages(ctx, func(stage chat.Stage) {
		mu.Lock()
		defer mu.Unlock()
		if stage > reached {
			reached = stage
			d.Tally.set(s.id, doubtsAt[stage])
		}
	}), s.to, s.msg, s.part)
	metrics.Send(s.to.Platform, resultOf(came.failure))
	mu.Lock()
	defer mu.Unlock()
	// A stage that is reported late changes nothing.
	reached = chat.Taken
	if came.failure != nil {
		came.doubts = doubtsAt[chat.VerdictOf(came.failure).Reached]
		d.Tally.set(s.id, came.doubts)
	}
}

func resultOf(err error) string {
	switch verdict := chat.VerdictOf(err); {
	case err == nil:
		return "ok"
	case verdict.Refused, verdict.Gone:
		return "refused"
	case verdict.RetryAfter > 0:
		return "held"
	}
	return "failed"
}

// hopeless reports whether a failed send is not to be tried again.
func hopeless(tries store.Tries, failure error) bool {
	verdict := chat.VerdictOf(failure)
	return verdict.Refused || verdict.Gone || tries.Failures >= mostFailures
}

// postpone sets the time of the next try.
func (d *Sender) postpone(tries *store.Tries, to chat.Address, came outcome) {
	pause := chat.VerdictOf(came.failure).RetryAfter
	tries.Asked, tries.Doubts = pause > 0, came.doubts
	switch {
	case tries.Asked:
	case errors.Is(came.failure, errAbsent):
		d.Log.Warn("a message waits for a start with its platform's token", "to", to, "error", came.failure)
		pause = chat.AbsentRetry
	default:
		d.Log.Warn("a send failed and will be tried again", "to", to, "error", came.failure)
		pause = backoff(tries.Failures)
		tries.Failures++
	}
	tries.NotBefore = time.Now().Add(pause)
}

func backoff(failures int) time.Duration {
	if failures >= earlyFailures {
		return lateRetry
	}
	return min(firstRetry<<failures, earlyRetry)
}
