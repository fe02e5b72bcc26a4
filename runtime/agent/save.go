package agent

import (
	"context"
	"slices"
	"time"

	"remora/runtime/parcel"
	"remora/store"
)

// save applies a change, which may be nil, unless a later advance has taken over.
func (t *turn) save(ctx context.Context, change func(*store.Tx)) error {
	return t.commit(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		if stored, _ := store.Conversations.Get(tx, t.name); stored.Epoch != t.conv.Epoch {
			return errSuperseded
		}
		if change != nil {
			change(tx)
		}
		return nil
	})
}

// commit is an advance's only write.
func (t *turn) commit(ctx context.Context, change func(*store.Tx) error) error {
	err := t.Store.Update(ctx, t.chat, func(tx *store.Tx) error {
		t.settings = store.Settings.Get(tx)
		if err := change(tx); err != nil {
			return err
		}
		t.conclude(tx)
		return nil
	})
	if err != nil {
		return err
	}
	for _, msg := range t.discard {
		parcel.Discard(msg)
	}
	t.discard = nil
	if run := t.conv.Run; run != nil && run.Stopping {
		for _, cancel := range t.flying {
			cancel()
		}
	}
	return nil
}

// conclude does all that needs no model and no tool, so that one commit covers it.
func (t *turn) conclude(tx *store.Tx) {
	for t.settle(tx) {
	}
	t.schedule(tx)
	store.Conversations.Put(tx, t.name, t.conv)
}

// settle makes one change of state that is due, and reports whether there may be another.
func (t *turn) settle(tx *store.Tx) bool {
	t.absorb(tx)
	run := t.conv.Run
	switch {
	case run == nil:
		return t.begin(tx)
	case run.Stopping && len(t.flying) > 0:
		return false
	case run.Stopping:
		t.stop(tx)
	case t.expire(tx):
	case len(run.Calls) > 0 && !slices.ContainsFunc(run.Calls, unfinished):
		looping := t.noteRound()
		t.closeCalls(tx)
		t.proceed(tx, looping)
	default:
		return false
	}
	return true
}

func unfinished(call store.Call) bool { return call.State != store.CallDone }

// schedule keeps a busy run due, so that it is taken up after a crash, and a waiting one due at its deadline.
func (t *turn) schedule(tx *store.Tx) {
	run := t.conv.Run
	t.wake = earliestWait(run)
	if run != nil {
		t.drawCard(tx, true)
		t.reportProgress(tx)
		t.wakeWorkflow(tx, false)
		run.Busy = len(t.flying) > 0 || t.ready() && (t.alone || run.Interruptions < interruptionsBeforeAlone)
		if t.leaving || len(t.flying) > 0 || t.ready() {
			if t.wake = tx.DueAt(store.KindAdvance, string(t.name)); t.wake.IsZero() || t.wake.After(time.Now()) {
				t.wake = time.Now()
			}
		}
	}
	tx.SetDue(store.KindAdvance, string(t.name), t.wake)
}

func earliestWait(run *store.Run) (at time.Time) {
	if run == nil {
		return at
	}
	for _, call := range run.Calls {
		if parked(call) && !call.Wait.Until.IsZero() && (at.IsZero() || call.Wait.Until.Before(at)) {
			at = call.Wait.Until
		}
	}
	return at
}

func parked(call store.Call) bool {
	return call.State == store.CallAsking || call.State == store.CallWaiting
}
