package outbox

import (
	"context"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// needsPlatform is the work that sleeps while its platform is absent or refuses the token.
var needsPlatform = []store.Kind{store.KindDeliver, store.KindPanel, store.KindIntake, store.KindFetch}

// Resume wakes, at a start, the work that waits for a platform, since the operator may
// have mended what was wrong. Only a wait that the platform asked for stands.
func (s *Sender) Resume(ctx context.Context) {
	var waiting []store.Wake
	horizon := time.Now().Add(chat.AbsentRetry)
	err := s.records.Due(ctx, func(wake store.Wake) bool {
		if slices.Contains(needsPlatform, wake.Kind) {
			waiting = append(waiting, wake)
		}
		return !wake.At.After(horizon)
	})
	if err != nil && ctx.Err() == nil {
		s.log.Error("waiting messages were not looked for", "error", err)
	}
	for _, wake := range waiting {
		if err := s.resume(ctx, wake); err != nil && ctx.Err() == nil {
			s.log.Error("a waiting message was not woken", "chat", wake.Chat, "error", err)
		}
	}
}

func (s *Sender) resume(ctx context.Context, wake store.Wake) error {
	// What is due already is spared a commit, unless a pause would hold it.
	paused := wake.At.After(time.Now())
	err := s.records.Read(ctx, wake.Chat, func(tx *store.Tx) {
		if tries, _ := triesOf(tx, wake.Work); tries != nil {
			paused = !tries.Asked && tries.NotBefore.After(time.Now())
		}
	})
	if err != nil || !paused {
		return err
	}
	return s.records.Write(ctx, wake.Chat, func(tx *store.Tx) {
		if tries, save := triesOf(tx, wake.Work); tries != nil && !tries.Asked {
			tries.NotBefore = time.Time{}
			save()
		}
		tx.Wake(wake.Kind, wake.Key, time.Now())
	})
}

// triesOf returns the tries of a panel or of an outbox's first item, and what saves a change to them.
func triesOf(tx *store.Tx, work store.Work) (tries *store.Tries, save func()) {
	switch work.Kind {
	case store.KindDeliver:
		if first := store.Outbox.After(tx, work.Key, 0, 1); len(first) > 0 {
			return &first[0].Value.Tries, func() { store.Outbox.Put(tx, work.Key, first[0].Seq, first[0].Value) }
		}
	case store.KindPanel:
		if panel, ok := store.Panels.Get(tx, work.Key); ok {
			return &panel.Tries, func() { store.Panels.Put(tx, work.Key, panel) }
		}
	}
	return nil, nil
}
