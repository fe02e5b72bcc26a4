// Package console is the browser's way to the bot. It is a platform as well as
// an adapter: it keeps the chat's messages and files, and serves the page.
package console

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"remora/adapters/sharedstate"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/workspace"
	"remora/locales"
	"remora/store"
)

// Owner is whoever holds the token.
const Owner chat.UserID = platform + ":owner"

const (
	platform    = "console"
	largestFile = 2 << 30
)

// home is the console's one chat.
var home = chat.Address{Platform: platform, Chat: Owner.Native()}

// Workspaces opens a chat's files.
type Workspaces interface {
	Open(chat.ID) *workspace.Workspace
}

// Options are what a Console stands on.
type Options struct {
	Mux        *http.ServeMux
	Store      *store.Store
	Workspaces Workspaces
	Log        *slog.Logger
	// Secrets are masked in the views of what the chats have done.
	Secrets *secrets.Vault
	// Token admits its holder as Owner.
	Token string
	// PublicURL is where others reach Mux, if they do.
	PublicURL string
	// Board, if set, carries events between the bot's processes.
	Board sharedstate.State
	// Setup, if set, says how far the bot has been set up.
	Setup func(context.Context) (Setup, error)
}

// Setup is what the first-run view tells a newcomer.
type Setup struct {
	Models    []string `json:"models,omitempty"`
	Platforms []string `json:"platforms,omitempty"`
	// PairingCode is set while it can still be used.
	PairingCode string `json:"pairingCode,omitempty"`
	// Install holds the commands that would bring the missing programs.
	Install []string `json:"install,omitempty"`
}

// Console implements chat.Adapter.
type Console struct {
	options   Options
	workspace *workspace.Workspace
	files     shelf
	panels    []panel
	events    hub

	// inbox is set when ready is closed.
	inbox chat.Inbox
	ready chan struct{}

	// order makes pages hear of changes in the order that they were saved.
	order sync.Mutex
	// completed holds the latest drafts that have been sent, whose late previews are dropped.
	completed *sharedstate.Table[[]string]
}

// New returns a console, and adds its routes to options.Mux.
func New(options Options) *Console {
	ws := options.Workspaces.Open(home.Mint())
	c := &Console{options: options, workspace: ws, files: shelf{ws}, ready: make(chan struct{})}
	c.completed = sharedstate.NewTable[[]string](options.Board, "console-drafts", time.Hour)
	c.routePage()
	c.Handle("GET /console/api/events", http.HandlerFunc(c.serveEvents))
	c.Handle("GET /console/api/messages", api(c, c.listMessages))
	c.Handle("POST /console/api/messages", api(c, c.takeMessage))
	c.Handle("POST /console/api/secret", api(c, c.takeSecret))
	c.Handle("POST /console/api/press", api(c, c.takePress))
	c.Handle("GET /console/files/{id}/{name}", http.HandlerFunc(c.serveKept))
	c.Handle("GET /console/api/folder", api(c, c.listFolder))
	c.Handle("GET /console/workspace/{path...}", http.HandlerFunc(c.serveWorkspace))
	c.Handle("GET /console/api/activity", api(c, c.listActivity))
	c.Handle("GET /console/api/turn", api(c, c.showTurn))
	return c
}

// Platform implements chat.Adapter.
func (*Console) Platform() string { return platform }

// Limits implements chat.Adapter.
func (*Console) Limits() chat.Limits {
	return chat.Limits{Download: largestFile, Upload: largestFile, PreviewEvery: 100 * time.Millisecond}
}

// Direct implements chat.Adapter.
func (*Console) Direct(chat.UserID) chat.Address { return home }

// Run implements chat.Adapter.
func (c *Console) Run(ctx context.Context, inbox chat.Inbox) error {
	c.inbox = inbox
	if err := c.recover(ctx); err != nil && ctx.Err() == nil {
		return err
	}
	close(c.ready)
	if c.options.Board != nil {
		c.relay(ctx)
	}
	<-ctx.Done()
	return nil
}

// started waits for Run, since the listener opens first.
func (c *Console) started(ctx context.Context) error {
	select {
	case <-c.ready:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// Send implements chat.Adapter. A message is never split.
func (c *Console) Send(ctx context.Context, _ chat.Address, out chat.Outgoing, _ int) (chat.Receipt, error) {
	msg := ConsoleMessage{At: time.Now(), Text: out.Text, Buttons: out.Buttons, Steps: out.Steps}
	for _, file := range out.Files {
		kept, err := c.files.copy(file)
		if err != nil {
			c.files.remove(msg.Files...)
			return chat.Receipt{}, &chat.SendError{Err: err, Refused: errors.Is(err, fs.ErrNotExist) || errors.Is(err, chat.ErrTooBig)}
		}
		msg.Files = append(msg.Files, kept)
	}
	seq, err := c.post(ctx, msg, parseRef(out.Edit), out.Draft)
	if err != nil {
		c.files.remove(msg.Files...)
	}
	return chat.Receipt{Ref: formatRef(seq)}, err
}

// Download implements chat.Adapter.
func (c *Console) Download(_ context.Context, file chat.Attachment) (io.ReadCloser, error) {
	content, err := c.files.open(file.Ref)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, locales.New("console.error.gone")
	} else if err != nil {
		return nil, err
	}
	return content, nil
}

// Delete implements chat.Adapter.
func (c *Console) Delete(ctx context.Context, _ chat.Address, ref string) error {
	if ids, unsaved := strings.CutPrefix(ref, unsavedRef); unsaved {
		for id := range strings.FieldsSeq(ids) {
			c.files.remove(ConsoleFile{ID: id})
		}
		return nil
	}
	return c.erase(ctx, parseRef(ref))
}

func formatRef(seq uint64) string { return strconv.FormatUint(seq, 10) }

// parseRef returns 0, which no message has, for anything but a ref.
func parseRef(ref string) uint64 {
	seq, _ := strconv.ParseUint(ref, 10, 63)
	return seq
}
