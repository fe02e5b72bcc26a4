package agent_test

import (
	"context"
	"testing"

	"remora/internal/chat"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/store"
	"remora/test/kit/rig"
)

func TestAStopInARunsFirstCommitReachesIt(t *testing.T) {
	scenario(t, func(_ *testing.T, r *rig.Rig, _ *effects) {
		r.Model.Script(func(ctx context.Context, _ model.Request) (model.Reply, error) {
			<-ctx.Done()
			return model.Reply{}, ctx.Err()
		})
		r.Records(func(tx *store.Tx) {
			store.Settings.Put(tx, store.Chat{Home: rig.Home, Mode: "auto"})
			tx.Post(rig.Home.Conversation(), inbox.Plain(chat.Incoming{At: rig.Home, From: rig.Owner, Text: "go"}))
			tx.Post(rig.Home.Conversation(), store.Event{Kind: store.EventStop, At: rig.Home, From: rig.Owner})
		})
		r.Await("Stopped")
	})
}
