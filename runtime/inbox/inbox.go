// Package inbox takes a message from its adapter to the agent's queue, in two steps.
//
// The first (receive.go, press.go) checks the sender, takes out any secret and stores the event.
// It does no slow work, so that the adapter can acknowledge at once.
//
// The second (worker.go) takes a conversation's stored arrivals in order. The router (router.go) gives
// each to a command, to a button's action, or to request.go, which composes what the agent reads.
// Plain text with nothing ahead of it is routed and composed in the first step, which saves a commit.
//
// The worker runs apart from the agent, and downloads (fetch.go) apart from the worker,
// so that commands answer during a busy run or a slow download.
package inbox

import (
	"context"
	"log/slog"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/runtime/access"
	"remora/runtime/attachments"
	"remora/runtime/scheduler"
	"remora/store"
)

// Inbox implements chat.Inbox and chat.SecretInbox. It is safe for concurrent use once the bot runs.
type Inbox struct {
	// Mode is a new chat's.
	Mode approvals.Mode

	records    records
	people     *access.Access
	adapters   map[string]chat.Adapter
	workspaces *workspace.Set
	router     *router
	secrets    secretEntry
	strangers  *strangers
}

// New returns an Inbox with no commands. Adapters may be added to the map until the bot runs.
func New(db *store.Store, people *access.Access, adapters map[string]chat.Adapter, workspaces *workspace.Set,
	packer *attachments.Packer, vault *secrets.Vault, log *slog.Logger) *Inbox {
	in := &Inbox{Mode: approvals.Auto, records: records{db, log}, people: people, adapters: adapters, workspaces: workspaces}
	in.router = &router{packer: packer, actions: map[string]Handler{store.ActionStopFetch: stopWaiting}}
	in.secrets = secretEntry{vault, adapters, in.router}
	in.strangers = &strangers{records: in.records, people: people, adapters: adapters, hinted: map[chat.UserID]time.Time{}}
	in.Add(Handlers{Actions: secretActions()})
	return in
}

// Work returns the handlers of the inbox's due work.
func (in *Inbox) Work() map[store.Kind]scheduler.Handler {
	return map[store.Kind]scheduler.Handler{
		store.KindIntake: worker{in.records, in.adapters, in.workspaces, in.secrets.vault, in.router}.handle,
		store.KindFetch:  fetcher{in.records, in.adapters, in.workspaces}.handle,
	}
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
