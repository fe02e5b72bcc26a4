package downloads

import (
	"context"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/doctor"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
	"remora/tools"
)

const (
	updateAction = "update_downloaders"
	// kindUpdate's key is the address to report to.
	kindUpdate store.Kind = "update_downloaders"
	offerEvery            = 24 * time.Hour
)

// check is the line in `remora doctor`.
func (s *Service) check(context.Context) (string, error) {
	version, old, err := s.Version()
	if err != nil {
		return "", doctor.Note(err.Error())
	} else if old {
		version += " is old; the next download offers an owner an Update button"
	}
	return "yt-dlp " + version, nil
}

// queueUpdate handles the button. Installing is work of its own, so that the chat's messages do not wait for it.
func queueUpdate(_ context.Context, t *inbox.Turn) error {
	t.Show(locales.New("download.updating").Markdown(t.Language()))
	t.Then(func(tx *store.Tx) { tx.Wake(kindUpdate, t.At.String(), time.Now()) })
	return nil
}

// offerUpdate returns the write that sends the button: here if an owner is asking, else
// to each owner's DM. It returns nil if one was sent within a day.
func (s *Service) offerUpdate(ctx context.Context, env *tools.Env) func(*store.Tx) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if time.Since(s.offered) < offerEvery || s.adapters[env.At.Platform] == nil {
		return nil
	}
	// A menu with no user is for owners alone.
	menu := store.Menu{Conversation: env.Conversation, At: env.At, Once: true}
	places := []chat.Address{env.At}
	if env.Run.Starter.Role != chat.Owner {
		owners, _ := s.access.AllOwners(ctx)
		places = nil
		for _, owner := range owners {
			if adapter := s.adapters[owner.ID.Platform()]; adapter != nil {
				at := adapter.Direct(owner.ID)
				places = append(places, at)
				menu.ShownIn = append(menu.ShownIn, at.InitialID())
			}
		}
	}
	s.offered = time.Now()
	lang := env.Settings.Language
	option := store.Option{Label: locales.New("download.update").Plain(lang), Style: chat.Positive, Choice: store.Choice{Action: updateAction}}
	return func(tx *store.Tx) {
		buttons := tx.Offer(chat.NewToken(), menu, []store.Option{option})
		for _, at := range places {
			tx.Send(at, chat.Outgoing{Text: locales.New("download.offer").Markdown(lang), Buttons: buttons})
		}
	}
}

func (s *Service) runUpdate(ctx context.Context, work store.Work, _ <-chan struct{}) (never time.Time, err error) {
	failure := s.Update(ctx)
	if ctx.Err() != nil {
		return never, ctx.Err()
	}
	version, _, _ := s.Version()
	report := locales.New("download.updated").With("Version", version)
	if failure != nil {
		report = locales.Explain(failure)
		s.mu.Lock()
		s.offered = never
		s.mu.Unlock()
	}
	var at chat.Address
	at.Platform, at.Chat, _ = strings.Cut(work.Key, ":")
	at.Chat, at.Thread, _ = strings.Cut(at.Chat, ":")
	return never, s.store.Write(ctx, work.Chat, func(tx *store.Tx) {
		tx.Send(at, chat.Outgoing{Text: report.Markdown(store.Settings.Get(tx).Language)})
		tx.SetDue(work.Kind, work.Key, never)
	})
}
