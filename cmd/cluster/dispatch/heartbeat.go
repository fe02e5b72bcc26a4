package dispatch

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

// heartbeatContext is the context of an activity's work, which it keeps alive with heartbeats.
// The SDK's own would end at the first heartbeat that is slow or fails.
type heartbeatContext struct {
	context.Context
	cancel context.CancelCauseFunc
	// strict also ends it when Temporal may have given up on it unheard, as after a freeze.
	strict bool
	until  atomic.Pointer[time.Time]
	beat   func(details ...any) error
}

// withHeartbeats returns a context under parent for the activity of ctx. Its caller must cancel it.
func (n *Node) withHeartbeats(ctx, parent context.Context, strict bool) *heartbeatContext {
	info := activity.GetInfo(ctx)
	l := &heartbeatContext{strict: strict}
	l.Context, l.cancel = context.WithCancelCause(parent)
	// A task may be old already, having lain in the socket of a frozen process.
	age := max(time.Since(info.StartedTime), 0)
	l.until.Store(new(time.Now().Add(takeover - age)))
	l.beat = func(details ...any) error {
		sent := time.Now()
		call, cancel := context.WithTimeout(context.WithoutCancel(parent), takeover)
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
	if age > takeover/2 {
		_ = l.beat()
	}
	// One heartbeat at a time, so that a slow Temporal is not given more to do.
	go func() {
		for pause(l, beatEvery) {
			_ = l.beat()
		}
	}()
	if strict {
		go func() {
			for l.Err() == nil {
				pause(l, time.Until(*l.until.Load()))
			}
		}()
	}
	return l
}

// mayBeReassigned reports whether the call may be another worker's by now.
func (l *heartbeatContext) mayBeReassigned() bool {
	return time.Now().After(*l.until.Load()) || errors.Is(context.Cause(l.Context), errCutOff)
}

// check runs whenever the context is consulted, so that a thawed process starts nothing before its timers catch up.
func (l *heartbeatContext) check() {
	if l.strict && l.mayBeReassigned() {
		l.cancel(errCutOff)
	}
}

func (l *heartbeatContext) Done() <-chan struct{} {
	l.check()
	return l.Context.Done()
}

func (l *heartbeatContext) Err() error {
	l.check()
	return l.Context.Err()
}
