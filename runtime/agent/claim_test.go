package agent_test

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"remora/internal/chat"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
)

// begin posts a request and begins its run, in a transaction that then ends as finish says.
func begin(t *testing.T, r *rig.Rig, text string, finish func(*store.Tx) error) error {
	return r.Store.Update(t.Context(), rig.Home.Mint(), func(tx *store.Tx) error {
		store.Settings.Put(tx, store.Chat{Home: rig.Home, Mode: "auto"})
		tx.Post(rig.Home.Conversation(), inbox.Plain(chat.Incoming{At: rig.Home, From: rig.Owner, Text: text}))
		r.Agent.Begin(tx, rig.Home.Conversation())
		return finish(tx)
	})
}

func TestARunWhoseFirstCommitFailsIsAbandoned(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		abandoned, refused := false, errors.New("the disk is full")
		r.Model.Script(func(ctx context.Context, _ model.Request) (model.Reply, error) {
			<-ctx.Done()
			abandoned = true
			return model.Reply{}, ctx.Err()
		})
		want(t, begin(t, r, "lost", func(*store.Tx) error {
			synctest.Wait()
			want(t, len(r.Model.Requests()), 1)
			return refused
		}), refused)
		synctest.Wait()
		want(t, abandoned, true)
		r.Say("again")
		r.Await("re: again")
		want(t, len(r.Messages()), 1)
		want(t, len(r.Model.Requests()[1].Messages), 1)
	})
}

func TestNothingIsSaidBeforeARunsFirstCommit(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		want(t, begin(t, r, "hi", func(*store.Tx) error {
			synctest.Wait()
			want(t, len(r.Model.Requests()), 1)
			want(t, len(r.Messages()), 0)
			return nil
		}), nil)
		r.Await("re: hi")
		want(t, len(r.Model.Requests()), 1)
	})
}

func TestAStopInARunsFirstCommitReachesIt(t *testing.T) {
	scenario(t, func(t *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Script(func(ctx context.Context, _ model.Request) (model.Reply, error) {
			<-ctx.Done()
			return model.Reply{}, ctx.Err()
		})
		want(t, begin(t, r, "go", func(tx *store.Tx) error {
			tx.Post(rig.Home.Conversation(), store.Event{Kind: store.EventStop, At: rig.Home, From: rig.Owner})
			return nil
		}), nil)
		r.Await("Stopped")
	})
}
