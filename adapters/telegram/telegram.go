// Package telegram connects Remora to a Telegram bot.
package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"regexp"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/adapters/internal/transit"
	"remora/adapters/sharedstate"
	"remora/internal/chat"
	"remora/locales"
)

const (
	platform = "telegram"
	cloudURL = "https://api.telegram.org"

	cloudDownload = 20 << 20
	cloudUpload   = 50_000_000
	localDownload = 4000 << 20 // the most that a person can send
	localUpload   = 2_000_000_000

	// recently is how long rates, drafts and albums are remembered.
	recently = 10 * time.Minute
)

// Options configure an Adapter.
type Options struct {
	Token string
	// URL is a self-hosted Bot API server's; empty means Telegram's own.
	URL string
	// Local says that the server runs with --local. Otherwise that shows with the first file received.
	Local bool
	// Webhook is the public address of the Adapter as an http.Handler; empty means long polling.
	Webhook string
	// Pacing keeps sends within Telegram's rates. A 429 is honoured either way.
	Pacing bool
	// PollWait is how long one poll lasts; zero means 25 seconds.
	PollWait time.Duration
	// Alone, if set, runs the poll loop, so that one of several processes polls at a time.
	Alone func(ctx context.Context, name string, task func(context.Context) error) error
	// Board, if set, shares rates, previews and albums with the bot's other processes.
	Board sharedstate.State
	// OnReady, if set, is told the bot's username once Telegram has accepted the token.
	OnReady func(username string)
	Log     *slog.Logger
}

// Adapter implements chat.Adapter.
type Adapter struct {
	options Options
	client  *client
	api     *bot.Bot
	pace    *pacer
	token   *transit.Token
	// download and upload are the size limits, as far as they are known.
	download, upload atomic.Int64

	// attached is closed once inbox is set, and ready once me and mention are too.
	attached, ready chan struct{}
	inbox           chat.Inbox
	me              *models.User
	mention         *regexp.Regexp

	previews chan struct{} // those in flight
	// A draft in a private chat leaves nothing behind, so no other process need know of it.
	groupDrafts, privateDrafts *sharedstate.Table[draft]
	albums                     *sharedstate.Table[album]
	hinted                     *sharedstate.Table[bool]
	moved                      sync.Map // a group's old id → its new one
}

var tokenShape = regexp.MustCompile(`^[\w:-]+$`)

// New returns an adapter, without using the network.
func New(options Options) (*Adapter, error) {
	if !tokenShape.MatchString(options.Token) {
		return nil, errors.New("TELEGRAM_BOT_TOKEN is not a bot token, which looks like 123456:ABC-def with nothing around it; copy it again from @BotFather")
	}
	options.URL, options.PollWait = cmp.Or(options.URL, cloudURL), cmp.Or(options.PollWait, 25*time.Second)
	a := &Adapter{
		options: options, client: newClient(options.URL, options.Token), pace: newPacer(options.Pacing, options.Board),
		token:    transit.NewToken(options.Log),
		attached: make(chan struct{}), ready: make(chan struct{}), previews: make(chan struct{}, 16),
		groupDrafts:   sharedstate.NewTable[draft](options.Board, "telegram-draft", recently),
		privateDrafts: sharedstate.NewTable[draft](nil, "", recently),
		albums:        sharedstate.NewTable[album](options.Board, "telegram-album", recently),
		hinted:        sharedstate.NewTable[bool](options.Board, "telegram-hinted", recently),
	}
	a.download.Store(cloudDownload)
	a.upload.Store(cloudUpload)
	if a.selfHosted() {
		a.download.Store(localDownload)
		if options.Local {
			a.upload.Store(localUpload)
		}
	}
	var err error
	a.api, err = bot.New(options.Token, bot.WithSkipGetMe(), bot.WithServerURL(options.URL), bot.WithHTTPClient(time.Minute, a.client))
	return a, err
}

func (a *Adapter) selfHosted() bool { return a.options.URL != cloudURL }

// Platform implements chat.Adapter.
func (*Adapter) Platform() string { return platform }

// Limits implements chat.Adapter.
func (a *Adapter) Limits() chat.Limits {
	return chat.Limits{Download: a.download.Load(), Upload: a.upload.Load(), PreviewEvery: 700 * time.Millisecond}
}

// Direct implements chat.Adapter.
func (*Adapter) Direct(user chat.UserID) chat.Address {
	return chat.Address{Platform: platform, Chat: user.Native()}
}

// Refused implements chat.Refusable.
func (a *Adapter) Refused() bool { return a.token.Refused() }

// Run implements chat.Adapter. Only a refusal at start-up ends it.
func (a *Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	a.inbox = inbox
	close(a.attached)
	err := a.persist(ctx, "connecting to Telegram", func() (err error) {
		a.me, err = a.api.GetMe(ctx)
		return err
	})
	if err != nil || ctx.Err() != nil {
		return err
	}
	a.mention = mentionOf(a.me.Username)
	close(a.ready)
	if a.options.OnReady != nil {
		a.options.OnReady(a.me.Username)
	}
	ctx, cancel := context.WithCancel(ctx)
	var menu sync.WaitGroup
	defer menu.Wait()
	defer cancel()
	menu.Go(func() { a.setMenu(ctx) })
	if a.options.Webhook != "" {
		return a.serveWebhook(ctx)
	}
	a.token.Serving()
	if a.options.Alone != nil {
		return a.options.Alone(ctx, platform, a.poll)
	}
	return a.poll(ctx)
}

// RunSending implements chat.Sender. A send may find that its group has moved, which the inbox must hear.
func (a *Adapter) RunSending(ctx context.Context, inbox chat.Inbox) error {
	a.inbox = inbox
	close(a.attached)
	<-ctx.Done()
	return nil
}

// persist repeats a step until it works or ctx ends. It returns only a refusal at start-up.
func (a *Adapter) persist(ctx context.Context, what string, step func() error) error {
	for pause := 250 * time.Millisecond; ; pause = min(2*pause, 15*time.Second) {
		err := step()
		if err == nil {
			a.token.Accept()
		}
		if err == nil || ctx.Err() != nil {
			return nil
		}
		if cause := a.hopeless(err); cause != nil {
			if err := a.token.Wait(ctx, cause); err != nil {
				return err
			}
			continue
		}
		a.options.Log.Warn(what+" failed and will be tried again", "error", bare(err))
		if sleep(ctx, max(pause, refusalOf(err).retryAfter())) != nil {
			return nil
		}
	}
}

// hopeless explains an error that only the operator can mend.
func (a *Adapter) hopeless(err error) error {
	switch refusal := refusalOf(err); {
	case refusal.Code == http.StatusUnauthorized, refusal.Code == http.StatusNotFound && !a.selfHosted():
		return fmt.Errorf("TELEGRAM_BOT_TOKEN was refused by Telegram (%s); copy the token again from @BotFather", refusal.Description)
	case refusal.Code == http.StatusNotFound:
		return errors.New("the Bot API server answered Not Found; check TELEGRAM_BOT_TOKEN, and that TELEGRAM_API_URL has no path")
	case refusal.says("logged out"):
		return errors.New("this bot is logged out of Telegram's own server; set TELEGRAM_API_URL to yours, or wait ten minutes to come back")
	case refusal.says("bad webhook"):
		return fmt.Errorf("REMORA_PUBLIC_URL was refused by Telegram (%s); mend it, or unset TELEGRAM_WEBHOOK", refusal.Description)
	}
	return nil
}

func (a *Adapter) setMenu(ctx context.Context) {
	for _, language := range locales.Languages() {
		params := &bot.SetMyCommandsParams{}
		if language != locales.English {
			params.LanguageCode = language
		}
		for _, command := range a.inbox.Commands(language) {
			params.Commands = append(params.Commands, models.BotCommand{Command: command.Name, Description: chat.Clip(command.Description, 256)})
		}
		if _, err := a.api.SetMyCommands(ctx, params); err != nil && ctx.Err() == nil {
			a.options.Log.Warn("Telegram's command menu was not set", "language", language, "error", bare(err))
		}
	}
}

// Check asks Telegram about the token, and describes the bot or says what to mend.
func (a *Adapter) Check(ctx context.Context) (string, error) {
	me, err := a.api.GetMe(ctx)
	if cause := a.hopeless(err); cause != nil {
		return "", cause
	} else if err != nil {
		return "", fmt.Errorf("cannot reach the Bot API (%w); where the network blocks Telegram, set HTTPS_PROXY", bare(err))
	}
	found := "@" + me.Username
	if !me.CanReadAllGroupMessages {
		found += "; to be sure of @mentions in groups, turn Group Privacy off at @BotFather and add the bot again"
	}
	if a.options.Webhook == "" {
		return found, nil
	}
	if info, err := a.api.GetWebhookInfo(ctx); err == nil && info.PendingUpdateCount > 0 && info.LastErrorMessage != "" {
		return "", fmt.Errorf("the webhook is not reached (%s); check REMORA_PUBLIC_URL and that the bot is running", info.LastErrorMessage)
	}
	return found, nil
}

// LogOut releases the bot from the server, so that another can take it over.
func (a *Adapter) LogOut(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := a.client.call(ctx, "logOut", nil, nil)
	if err == nil || refusalOf(err).says("logged out") {
		return nil
	}
	return cmp.Or(a.hopeless(err), bare(err))
}

func sleep(ctx context.Context, d time.Duration) error {
	if d <= 0 {
		return nil
	}
	select {
	case <-ctx.Done():
		return ctx.Err()
	case <-time.After(d):
		return nil
	}
}
