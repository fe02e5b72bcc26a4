// Package engine wires the runtime's parts to each other. It knows no platform,
// provider or tool, so that tests can build a whole bot from it cheaply.
package engine

import (
	"cmp"
	"context"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"

	"golang.org/x/sync/errgroup"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/datadir"
	"remora/internal/doctor"
	"remora/internal/sandbox"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/runtime/access"
	"remora/runtime/agent"
	"remora/runtime/attachments"
	"remora/runtime/background"
	"remora/runtime/billing"
	"remora/runtime/commands"
	"remora/runtime/gate"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/runtime/outbox"
	"remora/runtime/retention"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
)

// Engine is a bot without platforms or models. Features add to its parts before Run.
type Engine struct {
	// Data is the data folder.
	Data       string
	Store      *store.Store
	Log        *slog.Logger
	Workspaces *workspace.Set
	Sandbox    *sandbox.Sandbox
	Packer     *attachments.Packer
	Secrets    *secrets.Vault
	Services   tools.Services
	Adapters   map[string]chat.Adapter
	Models     *model.Router
	Access     *access.Access
	Profiles   *profile.Set
	Gate       *gate.Gate
	Inbox      *inbox.Inbox
	Agent      *agent.Agent
	Billing    *billing.Accounts
	Outbox     *outbox.Sender
	Background *background.Sources
	Cleaner    *retention.Cleaner
	Eraser     *retention.Eraser
	Catalog    *tools.Catalog
	Children   tools.Children
	// Mux is served on the bot's listener.
	Mux *http.ServeMux
	// Checks are the lines of `remora doctor`.
	Checks []doctor.Check
	// Handlers do each kind of due work.
	Handlers map[store.Kind]scheduler.Handler
	// Dispatch, if set, has the Handlers called in place of the in-process scheduler.
	Dispatch func(context.Context) error
	// Receives is false in a process that only sends to the platforms, such as a cluster's worker.
	Receives bool

	tasks   []func(context.Context) error
	closers []func()
}

// Parts are what a Core is built around.
type Parts struct {
	Store   *store.Store
	Data    string // the data folder, absolute
	Sandbox *sandbox.Sandbox
	Log     *slog.Logger
	// Models is nil for a bot with no provider.
	Models *model.Router
}

// New returns a Core with default settings.
func New(p Parts) *Engine {
	c := &Engine{
		Data: p.Data, Store: p.Store, Log: p.Log, Workspaces: workspace.NewSet(p.Data), Sandbox: p.Sandbox,
		Services: tools.Services{}, Adapters: map[string]chat.Adapter{},
		Models:   cmp.Or(p.Models, &model.Router{Providers: map[string]model.Streamer{}}),
		Access:   &access.Access{Store: p.Store},
		Receives: true, Mux: http.NewServeMux(),
	}
	c.Profiles = &profile.Set{}
	c.Catalog = tools.NewCatalog()
	tools.Provide(c.Services, c.Catalog)
	c.Children = tools.Children{Profiles: c.Profiles, Models: c.Models}
	tools.Provide(c.Services, c.Children)
	c.Background = &background.Sources{}
	c.Eraser = &retention.Eraser{Store: c.Store, Workspaces: c.Workspaces, Background: c.Background}
	tools.Provide(c.Services, c.Profiles)
	c.Secrets = secrets.NewVault(p.Data)
	c.Models.Secrets, c.Models.ReadPicture, c.Models.Log = c.Secrets, c.readPicture, c.Log
	c.Cleaner = retention.NewCleaner(c.Store, c.Workspaces, c.Background, c.Log)
	tools.Provide[tools.Models](c.Services, c.Models)

	c.Packer = &attachments.Packer{Sandbox: c.Sandbox, Secrets: c.Secrets}

	c.Gate = &gate.Gate{
		Store: c.Store, Workspaces: c.Workspaces, Sandbox: c.Sandbox, Packer: c.Packer, Services: c.Services, Log: c.Log,
		Profiles: c.Profiles, Secrets: c.Secrets, Catalog: c.Catalog,
		GuestTools: []string{"@media", "@social", "ask_user", "send_file", "load_tools", "time_now"},
		Limits:     c.limits,
		Mask:       c.Secrets.Mask,
	}

	c.Inbox = inbox.New(c.Store, c.Access, c.Adapters, c.Workspaces, c.Packer, c.Secrets, c.Log)
	c.Inbox.Add(commands.New(c.Inbox.CommandsFor, c.Profiles, c.Models, c.Access, c.Secrets, c.Packer))
	c.Inbox.Add(outbox.Handlers())
	c.Outbox = outbox.New(c.Store, c.Adapters, c.Secrets, filepath.Join(p.Data, datadir.Sends), c.Log)

	c.Billing = &billing.Accounts{Store: c.Store, Log: c.Log}

	c.Agent = &agent.Agent{
		Store: c.Store, Gate: c.Gate, Models: c.Models, Outbox: c.Outbox, Access: c.Access, Billing: c.Billing, Log: c.Log,
		Background: c.Background, MaxSteps: 40,
	}

	c.Billing.Owners = c.Agent.OwnersChats
	c.Gate.Tills = c.Billing.Till

	c.Handlers = map[store.Kind]scheduler.Handler{
		store.KindAdvance: c.Agent.Advance,
		store.KindDeliver: c.Outbox.Deliver,
		store.KindPanel:   c.Outbox.Panel,
		store.KindTidy:    c.Cleaner.Handle,
		store.KindForget:  c.Eraser.Handle,
	}
	maps.Copy(c.Handlers, c.Inbox.Work())
	c.Add(Feature{Commands: retention.Commands(), Actions: retention.Actions()}, Feature{Commands: c.Billing.Commands(), Actions: c.Billing.Actions()})
	return c
}

// AddAdapter connects a platform.
func (c *Engine) AddAdapter(adapter chat.Adapter) { c.Adapters[adapter.Platform()] = adapter }

// limits falls back to no limit where there is no platform, as on the command line.
func (c *Engine) limits(platform string) chat.Limits {
	if adapter := c.Adapters[platform]; adapter != nil {
		return adapter.Limits()
	}
	return chat.Limits{Download: 1 << 50, Upload: 1 << 50}
}

// Run serves until ctx ends or an adapter fails.
func (c *Engine) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	dispatch := c.Dispatch
	if dispatch == nil {
		dispatch = scheduler.New(c.Store, c.Handlers, c.Log).Run
	}
	group.Go(func() error { return dispatch(ctx) })
	group.Go(func() error {
		c.Outbox.Resume(ctx)
		return nil
	})
	for _, task := range c.tasks {
		group.Go(func() error { return task(ctx) })
	}
	for _, adapter := range c.Adapters {
		if c.Receives {
			group.Go(func() error { return adapter.Run(ctx, c.Inbox) })
		} else if sender, ok := adapter.(chat.Sender); ok {
			group.Go(func() error { return sender.RunSending(ctx, c.Inbox) })
		}
	}
	return group.Wait()
}
