package downloads

import (
	"context"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/doctor"
	"remora/locales"
	"remora/runtime/access"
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

type updater struct {
	downloader Downloader
	store      *store.Store
	access     *access.Access
	adapters   map[string]chat.Adapter

	mu      sync.Mutex
	offered time.Time
}

// check is the line in `remora doctor`.
func (u *updater) check(context.Context) (string, error) {
	version, old, err := u.downloader.Version()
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

// offer returns the write that sends the button: here if an owner is asking, else
// to each owner's DM. It returns nil if one was sent within a day.
func (u *updater) offer(ctx context.Context, env *tools.Env) func(*store.Tx) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.offered) < offerEvery || u.adapters[env.At.Platform] == nil {
		return nil
	}
	// A menu with no user is for owners alone.
	menu := store.Menu{Conversation: env.Conversation, At: env.At, Once: true}
	places := []chat.Address{env.At}
	if env.Run.Starter.Role != chat.Owner {
		owners, _ := u.access.AllOwners(ctx)
		places = nil
		for _, owner := range owners {
			if adapter := u.adapters[owner.ID.Platform()]; adapter != nil {
				at := adapter.Direct(owner.ID)
				places = append(places, at)
				menu.ShownIn = append(menu.ShownIn, at.InitialID())
			}
		}
	}
	u.offered = time.Now()
	lang := env.Settings.Language
	option := store.Option{Label: locales.New("download.update").Plain(lang), Style: chat.Positive, Choice: store.Choice{Action: updateAction}}
	return func(tx *store.Tx) {
		buttons := tx.Offer(chat.NewToken(), menu, []store.Option{option})
		for _, at := range places {
			tx.Send(at, chat.Outgoing{Text: locales.New("download.offer").Markdown(lang), Buttons: buttons})
		}
	}
}

func (u *updater) update(ctx context.Context, work store.Work, _ <-chan struct{}) (never time.Time, err error) {
	failure := u.downloader.Update(ctx)
	if ctx.Err() != nil {
		return never, ctx.Err()
	}
	version, _, _ := u.downloader.Version()
	report := locales.New("download.updated").With("Version", version)
	if failure != nil {
		report = locales.Explain(failure)
		u.mu.Lock()
		u.offered = never
		u.mu.Unlock()
	}
	var at chat.Address
	at.Platform, at.Chat, _ = strings.Cut(work.Key, ":")
	at.Chat, at.Thread, _ = strings.Cut(at.Chat, ":")
	return never, u.store.Write(ctx, work.Chat, func(tx *store.Tx) {
		tx.Send(at, chat.Outgoing{Text: report.Markdown(store.Settings.Get(tx).Language)})
		tx.SetDue(work.Kind, work.Key, never)
	})
}
