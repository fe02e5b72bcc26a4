// Package inbox takes a message from its adapter to the agent's queue, in two steps.
//
// The first (receive.go, press.go) checks the sender, takes out any secret and stores the event.
// It does no slow work, so that the adapter can acknowledge at once.
//
// The second (worker.go) takes a conversation's stored arrivals in order. The router (router.go) gives
// each to a command, to a button's action, or to request.go, which composes what the agent reads.
// Plain text with nothing ahead of it is routed and composed in the first step, which saves a commit.
//
// Turns run apart from the agent, and downloads (fetch.go) apart from turns,
// so that commands answer during a busy run or a slow download.
package inbox

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/access"
	"remora/runtime/attachments"
	"remora/runtime/scheduler"
	"remora/store"
)

// Inbox implements chat.Inbox and chat.SecretInbox. It is safe for concurrent use once the bot runs.
type Inbox struct {
	// Mode is a new chat's.
	Mode approvals.Mode

	records   *store.Store
	log       *slog.Logger
	people    *access.Access
	adapters  map[string]chat.Adapter
	worker    worker
	router    *router
	secrets   secretEntry
	strangers *strangers
}

// New returns an Inbox with no commands. Adapters may be added to the map until the bot runs.
func New(db *store.Store, people *access.Access, adapters map[string]chat.Adapter, workspaces *workspace.Set,
	packer *attachments.Packer, vault *secrets.Vault, log *slog.Logger) *Inbox {
	in := &Inbox{Mode: approvals.Auto, records: db, log: log, people: people, adapters: adapters}
	in.router = &router{packer: packer, actions: maps.Clone(ownActions)}
	in.worker = worker{db, log, adapters, workspaces, vault, in.router}
	in.secrets = secretEntry{vault, adapters, in.router}
	in.strangers = &strangers{records: db, people: people, adapters: adapters, hinted: map[chat.UserID]time.Time{}}
	return in
}

// Work returns the handlers of the inbox's due work.
func (in *Inbox) Work() map[store.Kind]scheduler.Handler {
	return map[store.Kind]scheduler.Handler{store.KindIntake: in.worker.handle, store.KindFetch: in.worker.fetch}
}

// Moved implements chat.Inbox.
func (in *Inbox) Moved(ctx context.Context, from, to chat.Address) error {
	_, err := despiteDamage(func() error {
		id, err := in.records.Resolve(ctx, from)
		if err != nil {
			return err
		}
		if err := in.records.Write(ctx, store.Global, func(tx *store.Tx) { store.Aliases.Put(tx, to.InitialID(), id) }); err != nil {
			return err
		}
		return in.records.Write(ctx, id, func(tx *store.Tx) {
			if settings := store.Settings.Get(tx); settings.Mode != "" {
				settings.Home.Chat = to.Chat
				store.Settings.Put(tx, settings)
			}
		})
	})
	return err
}

// damageTries allows for the mending of one damage to uncover another.
const damageTries = 3

// despiteDamage tries again while a chat's records are being mended. Damage that stays is reported, but not as an error:
// a platform sends nothing further until its event is taken, so an error would hold up every other chat.
func despiteDamage(try func() error) (damaged bool, err error) {
	for range damageTries {
		if err := try(); !errors.Is(err, store.ErrDamaged) {
			return false, err
		}
	}
	return true, nil
}

// queued is an arrival with its place in its conversation's queue.
type queued = store.Entry[store.Arrival]

func queueOf(tx *store.Tx, conv chat.ConversationID) []queued {
	return store.Arrivals.After(tx, conv, 0, 0)
}

// firstSight notes an event's key, and reports false if it was noted before.
func firstSight(tx *store.Tx, key string) bool {
	if _, seen := store.Seen.Get(tx, key); seen {
		return false
	}
	store.Seen.Put(tx, key, time.Now())
	tx.TidyLater()
	return true
}

func language(tx *store.Tx) string { return store.Settings.Get(tx).Language }

// sentence is a message in the chat's language.
func sentence(tx *store.Tx, text locales.Text) chat.Outgoing {
	return chat.Outgoing{Text: text.Markdown(language(tx))}
}
