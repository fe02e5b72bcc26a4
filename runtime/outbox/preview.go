package outbox

import (
	"context"
	"sync/atomic"
	"time"

	"remora/internal/chat"
)

const (
	// A reply that comes sooner than this needs no preview.
	previewDelay = 400 * time.Millisecond
	// Platforms forget a typing indicator after about five seconds.
	previewRefresh = 4 * time.Second
	previewTimeout = 10 * time.Second
	// mostPreviews in flight keeps a crowd's previews from opening a connection each.
	mostPreviews = 64
)

// Preview shows a reply in the making until stop is called. Neither function blocks.
func (s *Sender) Preview(ctx context.Context, to chat.Address, draft string) (update func(soFar string), stop func()) {
	adapter := s.Adapters[to.Platform]
	if adapter == nil {
		return func(string) {}, func() {}
	}
	var text atomic.Value
	stopped := make(chan struct{})
	timer := time.AfterFunc(previewDelay, func() {
		id, err := s.records.Resolve(ctx, to)
		if err != nil {
			return
		}
		tick := time.NewTicker(max(adapter.Limits().PreviewEvery, 50*time.Millisecond))
		defer tick.Stop()
		var shown string
		var shownAt time.Time
		for {
			if now, _ := text.Load().(string); (now != shown || time.Since(shownAt) > previewRefresh) && s.previews.Load() < mostPreviews {
				s.previews.Add(1)
				shown, shownAt = now, time.Now()
				// A preview in flight is left to finish, so that the adapter learns what it posted.
				call, cancel := context.WithTimeout(context.WithoutCancel(ctx), previewTimeout)
				err := adapter.Preview(call, to, draft, s.vault.For(id).Growing(now))
				cancel()
				s.previews.Add(-1)
				if err != nil {
					s.log.Debug("a preview was not shown", "to", to, "error", err)
				}
				// The unconfirmed preview may be showing, and each further one would add a message.
				if chat.SendErrorOf(err).Reached != chat.Unsent {
					return
				}
			}
			select {
			case <-stopped:
				return
			case <-tick.C:
			}
		}
	})
	return func(soFar string) { text.Store(soFar) }, func() {
		timer.Stop()
		close(stopped)
	}
}
