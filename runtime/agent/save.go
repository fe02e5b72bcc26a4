package agent

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"remora/runtime/attachments"
	"remora/store"
)

// Commits that the store refuses, as on a full disk, are tried again at these intervals.
const firstCommitPause, longestCommitPause = 250 * time.Millisecond, 5 * time.Second

var (
	errRefused = errors.New("the store refused a commit")
	errUnsaved = errors.New("the change was not saved")
)

// save applies a change, which may be nil, unless a later advance has taken over. While the store
// refuses, it waits. The conversation is then as it was saved last, and errUnsaved says to decide anew.
func (t *turn) save(ctx context.Context, change func(*store.Tx)) error {
	draft, reported := t.draft, t.reported
	err := t.commit(context.WithoutCancel(ctx), func(tx *store.Tx) error {
		if stored, _ := store.Conversations.Get(tx, t.name); stored.Epoch != t.conv.Epoch {
			return errSuperseded
		}
		if change != nil {
			change(tx)
		}
		return nil
	})
	// Damage that the store could not mend will not pass by waiting.
	if !errors.Is(err, errRefused) || errors.Is(err, store.ErrDamaged) && t.commitPause == longestCommitPause {
		return err
	}
	// A commit can take effect and still report a failure.
	var stored store.Conversation
	if t.Store.View(ctx, t.chat, func(tx *store.Tx) error {
		stored, _ = store.Conversations.Get(tx, t.name)
		return nil
	}) != nil || stored.Epoch != t.conv.Epoch {
		return err
	}
	if change != nil && sameRecord(stored, t.conv) {
		return nil
	}
	t.conv, t.draft, t.reported, t.discard = stored, draft, reported, nil
	if t.commitPause == 0 {
		t.Log.Error("a step cannot be saved yet, and will wait", "chat", t.chat, "error", err)
	}
	t.commitPause = min(max(2*t.commitPause, firstCommitPause), longestCommitPause)
	select {
	case <-ctx.Done():
		return err
	case <-time.After(t.commitPause):
		return errUnsaved
	}
}

// mustSave is save for a change that cannot be worked out again, such as a step's result.
// It may run more than once, so it must find what it changes in t.conv each time.
func (t *turn) mustSave(ctx context.Context, change func(*store.Tx)) error {
	for {
		if err := t.save(ctx, change); !errors.Is(err, errUnsaved) {
			return err
		}
	}
}

func sameRecord(a, b store.Conversation) bool {
	first, _ := json.Marshal(a) // plain data
	second, _ := json.Marshal(b)
	return bytes.Equal(first, second)
}

// commit is an advance's only write.
func (t *turn) commit(ctx context.Context, change func(*store.Tx) error) error {
	prepared := false
	err := t.Store.Update(ctx, t.chat, func(tx *store.Tx) error {
		t.settings = store.Settings.Get(tx)
		if err := change(tx); err != nil {
			return err
		}
		t.conclude(tx)
		prepared = true
		return nil
	})
	if err != nil && prepared {
		return fmt.Errorf("%w: %w", errRefused, err)
	} else if err != nil {
		return err
	}
	t.commitPause = 0
	for _, msg := range t.discard {
		attachments.Discard(msg)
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
	case t.heedBudget(tx):
	case run.Outage != nil && len(t.flying) == 0:
		return t.heedDuringOutage(tx)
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
		if t.conv.NoRoom.Pending() {
			t.wake = t.conv.NoRoom.Until
		}
		t.drawCard(tx, run, true)
		t.reportProgress(tx)
		t.wakeWorkflow(tx, false)
		run.Busy = len(t.flying) > 0 || t.ready() && (t.alone || run.Interruptions < interruptionsBeforeAlone)
		if t.leaving || len(t.flying) > 0 || t.ready() {
			t.wake = tx.DueAt(store.KindAdvance, string(t.name))
			if t.wake.IsZero() || t.wake.After(time.Now()) {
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
	if waitsForModel(run) {
		return run.Outage.Until
	}
	at = run.Held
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
