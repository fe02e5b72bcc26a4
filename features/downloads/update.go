package downloads

import (
	"context"
	"strings"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/access"
	"remora/runtime/inbox"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
)

const (
	// kindUpdate's key is the address to report to.
	kindUpdate store.Kind = "update_downloaders"
	offerEvery            = 24 * time.Hour
)

// Programs are what gets updated.
type Programs interface {
	Update(ctx context.Context) error
	Version() (version string, old bool, err error)
}

// Updater is safe for concurrent use once its fields are set.
type Updater struct {
	Programs Programs
	Store    *store.Store
	Access   *access.Access
	Adapters map[string]chat.Adapter

	mu      sync.Mutex
	offered time.Time
}

// Add registers the button. Installing is work of its own, so that the chat's messages do not wait for it.
func (u *Updater) Add(in *inbox.Intake, handlers map[store.Kind]scheduler.Handler) {
	handlers[kindUpdate] = u.update
	in.AddAction(string(kindUpdate), func(_ context.Context, t *inbox.Turn) error {
		t.Show(locales.New("download.updating").Markdown(t.Language()))
		t.Then(func(tx *store.Tx) { tx.Wake(kindUpdate, t.At.String(), time.Now()) })
		return nil
	})
}

// Offer returns the write that sends the button: here if an owner is asking, else
// to each owner's DM. It returns nil if one was sent within a day.
func (u *Updater) Offer(ctx context.Context, env *tools.Env) func(*store.Tx) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.offered) < offerEvery || u.Adapters[env.At.Platform] == nil {
		return nil
	}
	// A menu with no user is for owners alone.
	menu, places := store.Menu{Conversation: env.Conversation, At: env.At, Once: true}, []chat.Address{env.At}
	if env.Run.Starter.Role != chat.Owner {
		owners, _ := u.Access.AllOwners(ctx)
		places = nil
		for _, owner := range owners {
			if adapter := u.Adapters[owner.ID.Platform()]; adapter != nil {
				at := adapter.Direct(owner.ID)
				places, menu.ShownIn = append(places, at), append(menu.ShownIn, at.Mint())
			}
		}
	}
	u.offered = time.Now()
	lang := env.Settings.Language
	option := store.Option{Label: locales.New("download.update").Plain(lang), Style: chat.Positive, Choice: store.Choice{Action: string(kindUpdate)}}
	return func(tx *store.Tx) {
		buttons := tx.Offer(chat.NewToken(), menu, []store.Option{option})
		for _, at := range places {
			tx.Send(at, chat.Outgoing{Text: locales.New("download.offer").Markdown(lang), Buttons: buttons})
		}
	}
}

func (u *Updater) update(ctx context.Context, work store.Work, _ <-chan struct{}) (never time.Time, err error) {
	failure := u.Programs.Update(ctx)
	if ctx.Err() != nil {
		return never, ctx.Err()
	}
	version, _, _ := u.Programs.Version()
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
	return never, u.Store.Update(ctx, work.Chat, func(tx *store.Tx) error {
		tx.Send(at, chat.Outgoing{Text: report.Markdown(store.Settings.Get(tx).Language)})
		tx.SetDue(work.Kind, work.Key, never)
		return nil
	})
}
