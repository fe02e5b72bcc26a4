package agent

import (
	"context"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/runtime/scheduler"
	"remora/store"
)

// begun is a run that was started in another's transaction, until an advance takes it.
type begun struct {
	turn    *turn
	unsaved []store.Entry[transcript.Message]
	commit  *store.Commit
}

// Begin starts an idle conversation's run in the transaction that posted its request, which
// spares the next Advance a commit. That Advance must be this process's.
func (a *Agent) Begin(tx *store.Tx, name chat.ConversationID) {
	work := store.Work{Chat: tx.Chat(), Kind: store.KindAdvance, Key: string(name)}
	t := a.newTurn(work)
	t.conv, _ = store.Conversations.Get(tx, name)
	if t.conv.Run != nil {
		return
	}
	t.settings = store.Settings.Get(tx)
	t.conv.Epoch++
	unsaved := t.beginNext(tx)
	t.conclude(tx)
	if t.conv.Run != nil {
		a.begun.Store(work, begun{t, unsaved, tx.Commit()})
		tx.Hasten(work.Kind, work.Key)
	}
}

// claim takes the conversation from any earlier advance and repairs what that one left.
func (a *Agent) claim(ctx context.Context, work store.Work) (*turn, error) {
	if b, found := a.takeBegun(work); found {
		b.turn.askEarly(ctx, b.unsaved)
		return b.turn, b.commit.Wait()
	}
	t := a.newTurn(work)
	return t, t.commit(ctx, func(tx *store.Tx) error {
		// Begin may have slipped in since the look above, and its run has not been interrupted.
		_, fresh := a.takeBegun(work)
		t.conv, _ = store.Conversations.Get(tx, t.name)
		t.conv.Epoch++
		if t.conv.Run != nil {
			t.recover(tx, fresh || scheduler.HostOf(ctx).Survived)
		} else {
			t.askEarly(ctx, t.beginNext(tx))
		}
		return nil
	})
}

func (a *Agent) takeBegun(work store.Work) (begun, bool) {
	value, _ := a.begun.LoadAndDelete(work)
	b, found := value.(begun)
	return b, found && !b.commit.Failed()
}

// beginNext takes up what is queued, and returns what that added to the history.
func (t *turn) beginNext(tx *store.Tx) []store.Entry[transcript.Message] {
	saved := store.History.Last(tx, t.name)
	for t.settle(tx) {
	}
	return store.History.After(tx, t.name, max(saved, t.conv.Base), 0)
}

// askEarly puts a new run's first question while its commit is under way, since asking the model changes nothing.
func (t *turn) askEarly(ctx context.Context, unsaved []store.Entry[transcript.Message]) {
	if t.ready() && !t.conv.Run.Direct {
		t.fly(ctx, "", t.thinker(unsaved).think)
	}
}
