// Package slack connects Remora to a Slack workspace, by Socket Mode or the Events API.
//
// A DM's address holds the person's id and not the channel's, so that it is known
// before they have written. In a channel, each mention starts a thread.
package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"github.com/slack-go/slack"

	"remora/adapters/internal/transit"
	"remora/adapters/sharedstate"
	"remora/internal/chat"
	"remora/store"
)

const (
	platform    = "slack"
	largestFile = 1 << 30
	callTimeout = 30 * time.Second
)

// Options configure an Adapter.
type Options struct {
	BotToken string
	// AppToken turns on Socket Mode, and SigningSecret the route POST /slack/events on Mux.
	AppToken, SigningSecret string
	// APIURL replaces https://slack.com/api.
	APIURL string
	// Pacing keeps calls within Slack's rates. A 429 is honoured either way.
	Pacing bool
	// Alone, if set, runs Socket Mode, so that one of several processes takes the events, in order.
	Alone func(ctx context.Context, name string, task func(context.Context) error) error
	// Board, if set, shares rates, previews and statuses with the bot's other processes.
	Board sharedstate.State
	Mux   *http.ServeMux
	Store *store.Store
	Log   *slog.Logger
}

// Adapter implements chat.Adapter.
type Adapter struct {
	options Options
	apiURL  *url.URL
	client  *http.Client
	api     *slack.Client
	pacer   pacer
	lanes   lanes
	jobs    jobs

	botToken, appToken *transit.Token

	// ready is closed once these are set.
	ready    chan struct{}
	inbox    chat.Inbox
	self     *slack.AuthTestResponse
	commands map[string]bool

	people   memo[chat.User]
	titles   memo[string]
	directs  memo[string]
	refusals memo[bool]
	// stored spares a repeated message its commit.
	stored memo[bool]

	drafts   *sharedstate.Table[draft]
	statuses *sharedstate.Table[status]
	// arrived is each place's newest message, known before its turn can start and its thread's record is written.
	arrived *sharedstate.Table[string]

	mu       sync.Mutex
	expiries map[string]*time.Timer // of drafts
	cards    map[string]*streamedCard
}

// New checks the options' form. It uses no network.
func New(options Options) (*Adapter, error) {
	switch {
	case options.BotToken == "":
		return nil, errors.New("SLACK_BOT_TOKEN is not set: copy the Bot User OAuth Token (xoxb-…) from the Slack app's Install App page")
	case strings.HasPrefix(options.BotToken, "xapp-"), strings.HasPrefix(options.AppToken, "xoxb-"):
		return nil, errors.New("the Slack tokens are mixed up: SLACK_BOT_TOKEN starts with xoxb-, and SLACK_APP_TOKEN with xapp-")
	case options.AppToken == "" && options.SigningSecret == "":
		return nil, errors.New("SLACK_BOT_TOKEN needs SLACK_APP_TOKEN (xapp-…) for Socket Mode, or SLACK_SIGNING_SECRET for the Events API")
	}
	apiURL, err := url.Parse(strings.TrimRight(cmp.Or(options.APIURL, slack.APIURL), "/") + "/")
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.ResponseHeaderTimeout = 32, longestStall
	// Without pings, every call on a dead HTTP/2 connection would stall in turn.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: callTimeout}
	a := &Adapter{
		options: options, apiURL: apiURL, client: &http.Client{Transport: transport},
		botToken: transit.NewToken(options.Log), appToken: transit.NewToken(options.Log),
		ready: make(chan struct{}), expiries: map[string]*time.Timer{}, cards: map[string]*streamedCard{},
		pacer:    pacer{options.Pacing, sharedstate.NewTable[bucket](options.Board, "slack-rate", time.Hour)},
		drafts:   sharedstate.NewTable[draft](options.Board, "slack-draft", 4*draftLife),
		statuses: sharedstate.NewTable[status](options.Board, "slack-status", statusLife),
		arrived:  sharedstate.NewTable[string](options.Board, "slack-arrived", time.Minute),
	}
	a.jobs.ctx, a.jobs.cancel = context.WithCancel(context.Background())
	a.api = slack.New(options.BotToken,
		slack.OptionAPIURL(apiURL.String()), slack.OptionHTTPClient(a.client), slack.OptionAppLevelToken(options.AppToken))
	if options.SigningSecret != "" {
		options.Mux.HandleFunc("POST /slack/events", a.serveEvents)
	}
	return a, nil
}

// Platform implements chat.Adapter.
func (*Adapter) Platform() string { return platform }

// Limits implements chat.Adapter.
func (*Adapter) Limits() chat.Limits {
	return chat.Limits{Download: largestFile, Upload: largestFile, PreviewEvery: time.Second}
}

// Direct implements chat.Adapter.
func (*Adapter) Direct(user chat.UserID) chat.Address {
	return chat.Address{Platform: platform, Chat: user.Native()}
}

// Refused implements chat.Refusable.
func (a *Adapter) Refused() bool { return a.botToken.Refused() || a.appToken.Refused() }

// Run implements chat.Adapter. Only a token that is refused at start-up ends it.
func (a *Adapter) Run(ctx context.Context, inbox chat.Inbox) error {
	return a.run(ctx, inbox, a.serve)
}

// RunSending implements chat.Sender. Sending needs to know the workspace and the commands.
func (a *Adapter) RunSending(ctx context.Context, inbox chat.Inbox) error {
	return a.run(ctx, inbox, func(ctx context.Context) error {
		close(a.ready)
		<-ctx.Done()
		return nil
	})
}

func (a *Adapter) run(ctx context.Context, inbox chat.Inbox, serve func(context.Context) error) error {
	defer a.client.CloseIdleConnections()
	defer a.jobs.stop()
	a.inbox, a.commands = inbox, map[string]bool{}
	for _, command := range inbox.Commands("") {
		a.commands[command.Name] = true
	}
	err := a.signIn(ctx)
	if err == nil {
		err = serve(ctx)
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func (a *Adapter) serve(ctx context.Context) error {
	if err := a.cleanUp(ctx); err != nil {
		return err
	}
	if a.options.Board != nil {
		a.jobs.start(a.keepClean)
	}
	if a.options.AppToken == "" {
		a.catchUp(ctx)
	}
	close(a.ready)
	switch {
	case a.options.AppToken == "":
		<-ctx.Done()
		return nil
	case a.options.Alone != nil:
		return a.options.Alone(ctx, platform, a.keepListening)
	}
	return a.keepListening(ctx)
}

// place is where messages go, in Slack's own ids.
type place struct{ channel, thread string }

func (p place) key() string { return p.channel + "/" + p.thread }

func (p place) direct() bool { return strings.HasPrefix(p.channel, "D") }

// address is the reverse of locate, for a place where user has just acted.
func (a *Adapter) address(at place, user string) chat.Address {
	if at.direct() {
		a.directs.put(user, at.channel)
		return chat.Address{Platform: platform, Chat: user, Thread: at.thread}
	}
	return chat.Address{Platform: platform, Chat: at.channel, Thread: at.thread}
}

func (a *Adapter) locate(ctx context.Context, to chat.Address) (place, error) {
	if !strings.HasPrefix(to.Chat, "U") && !strings.HasPrefix(to.Chat, "W") {
		return place{to.Chat, to.Thread}, nil
	}
	channel, err := a.directs.get(to.Chat, func() (id string, err error) {
		err = a.call(ctx, "conversations.open", "", urgent, func(ctx context.Context) error {
			opened, _, _, err := a.api.OpenConversationContext(ctx, &slack.OpenConversationParameters{Users: []string{to.Chat}})
			if opened != nil {
				id = opened.ID
			}
			return err
		})
		return id, err
	})
	return place{channel, to.Thread}, err
}
