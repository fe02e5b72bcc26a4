package dispatch

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/temporal"

	"remora/internal/ctxio"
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
	h := &heartbeatContext{strict: strict}
	h.Context, h.cancel = context.WithCancelCause(parent)
	// A task may be old already, having lain in the socket of a frozen process.
	age := max(time.Since(info.StartedTime), 0)
	h.until.Store(new(time.Now().Add(takeover - age)))
	h.beat = func(details ...any) error {
		sent := time.Now()
		call, cancel := context.WithTimeout(context.WithoutCancel(parent), takeover)
		defer cancel()
		err := n.temporal.RecordActivityHeartbeat(call, info.TaskToken, details...)
		if _, gone := errors.AsType[*serviceerror.NotFound](err); gone {
			h.cancel(errCutOff)
		} else if err == nil || temporal.IsCanceledError(err) {
			h.until.Store(new(sent.Add(takeover)))
			return nil
		}
		return err
	}
	if age > takeover/2 {
		_ = h.beat()
	}
	// One heartbeat at a time, so that a slow Temporal is not given more to do.
	go func() {
		for ctxio.Sleep(h, beatEvery) {
			_ = h.beat()
		}
	}()
	if strict {
		go func() {
			for h.Err() == nil {
				ctxio.Sleep(h, time.Until(*h.until.Load()))
			}
		}()
	}
	return h
}

// mayBeReassigned reports whether the call may be another worker's by now.
func (h *heartbeatContext) mayBeReassigned() bool {
	return time.Now().After(*h.until.Load()) || errors.Is(context.Cause(h.Context), errCutOff)
}

// check runs whenever the context is consulted, so that a thawed process starts nothing before its timers catch up.
func (h *heartbeatContext) check() {
	if h.strict && h.mayBeReassigned() {
		h.cancel(errCutOff)
	}
}

func (h *heartbeatContext) Done() <-chan struct{} {
	h.check()
	return h.Context.Done()
}

func (h *heartbeatContext) Err() error {
	h.check()
	return h.Context.Err()
}
