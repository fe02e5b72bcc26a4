package cluster

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"
)

const beatEvery = takeover / 4

var errCutOff = errors.New("this worker's call has been given to another")

// leash is the context of an activity's work, which it keeps alive with heartbeats.
// The SDK's own would end at the first heartbeat that is slow or fails.
type leash struct {
	context.Context
	cancel context.CancelCauseFunc
	// strict also ends it when Temporal may have given up on it unheard, as after a freeze.
	strict bool
	until  atomic.Pointer[time.Time]
	beat   func(details ...any) error
}

// newLeash returns a leash under parent for the activity of ctx. Its caller must cancel it.
func (n *Node) newLeash(ctx, parent context.Context, strict bool) *leash {
	info := activity.GetInfo(ctx)
	l := &leash{strict: strict}
	l.Context, l.cancel = context.WithCancelCause(parent)
	l.until.Store(new(time.Now().Add(takeover - beatEvery)))
	l.beat = func(details ...any) error {
		sent := time.Now()
		call, cancel := context.WithTimeout(context.WithoutCancel(parent), takeover/2)
		defer cancel()
		err := n.temporal.RecordActivityHeartbeat(call, info.TaskToken, details...)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			l.cancel(errCutOff)
		} else if err == nil || temporal.IsCanceledError(err) {
			l.until.Store(new(sent.Add(takeover)))
			return nil
		}
		return err
	}
	// The task may have lain in the socket of a frozen process.
	if time.Since(info.StartedTime) > beatEvery && l.beat() != nil {
		l.cancel(errCutOff)
	}
	go func() {
		tick := time.NewTicker(beatEvery)
		defer tick.Stop()
		for {
			var expiry <-chan time.Time
			if strict {
				expiry = time.After(time.Until(*l.until.Load()))
			}
			select {
			case <-l.Done():
				return
			case <-expiry:
			case <-tick.C:
				go func() { _ = l.beat() }()
			}
		}
	}()
	return l
}

// doubtful reports whether the call may be another worker's by now.
func (l *leash) doubtful() bool {
	return time.Now().After(*l.until.Load()) || errors.Is(context.Cause(l.Context), errCutOff)
}

// check runs whenever the context is consulted, so that a thawed process starts nothing before its timers catch up.
func (l *leash) check() {
	if l.strict && l.doubtful() {
		l.cancel(errCutOff)
	}
}

func (l *leash) Done() <-chan struct{} {
	l.check()
	return l.Context.Done()
}

func (l *leash) Err() error {
	l.check()
	return l.Context.Err()
}
