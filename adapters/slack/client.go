package slack

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/slack-go/slack"

	"remora/adapters"
	"remora/adapters/internal/transit"
	"remora/adapters/sharedstate"
	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/metrics"
	"remora/locales"
)

const (
	callTimeout = 30 * time.Second
	// lookupTimeout leaves time to store an event within the three seconds that Slack waits.
	lookupTimeout = 2 * time.Second
)

// client calls Slack's Web API within its rates, and says what a failure means.
type client struct {
	api    *slack.Client
	http   *http.Client
	apiURL *url.URL
	// bearer is the bot token, and botToken whether Slack accepts it.
	bearer   string
	botToken *transit.Token
	pacer    pacer
	// refusals holds the features that this workspace has lately refused.
	refusals cache[bool]
	log      *slog.Logger
}

func newClient(settings Settings, host adapters.Host) (*client, error) {
	apiURL, err := url.Parse(strings.TrimRight(cmp.Or(string(settings.APIURL), slack.APIURL), "/") + "/")
	if err != nil {
		return nil, err
	}
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConnsPerHost, transport.ResponseHeaderTimeout = 32, longestStall
	// Without pings, every call on a dead HTTP/2 connection would stall in turn.
	transport.HTTP2 = &http.HTTP2Config{SendPingTimeout: callTimeout}
	c := &client{
		http: &http.Client{Transport: transport}, apiURL: apiURL, bearer: settings.BotToken, botToken: transit.NewToken(host.Log), log: host.Log,
		pacer: pacer{host.Pacing, sharedstate.NewTable[bucket](host.Shared, "slack-rate", time.Hour)},
	}
	c.api = slack.New(c.bearer, slack.OptionAPIURL(apiURL.String()), slack.OptionHTTPClient(c.http), slack.OptionAppLevelToken(settings.AppToken))
	return c, nil
}

// priority says whether a call may use up the last of a method's rate.
type priority bool

const (
	urgent priority = true
	spare  priority = false
)

// call makes one Web API call within its rate. A failure that trying again at once
// cannot mend is a *chat.SendError. Only chat.postMessage needs the channel.
func (c *client) call(ctx context.Context, method, channel string, p priority, do func(context.Context) error) error {
	wait, err := c.pacer.take(ctx, method, channel, p)
	if err != nil {
		return err
	} else if wait > 0 {
		return &chat.SendError{Err: fmt.Errorf("%s is at Slack's rate limit", method), RetryAfter: wait}
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	if among(method, postingMethods) {
		err = classify(transit.Post(ctx, do, postStatus))
	} else {
		err = classify(do(ctx))
	}
	if err == nil {
		c.botToken.Accept()
	} else if among(code(err), tokenFaults) {
		c.botToken.Refuse(botTokenError(err))
	}
	if wait := chat.SendErrorOf(err).RetryAfter; wait > 0 {
		metrics.RateLimited(platform)
		c.logFailure(c.pacer.block(ctx, method, channel, wait))
	}
	return err
}

// postStatus is statusOf for transit.Post. Slack sends most refusals with status 200, so one that leaves no doubt counts as 400.
func postStatus(err error) int {
	if _, limited := errors.AsType[*slack.RateLimitedError](err); limited || code(err) != "" && !among(code(err), doubtfulFaults) {
		return http.StatusBadRequest
	}
	return statusOf(err)
}

// mayShow reports whether a call that failed may have shown its message.
func mayShow(err error) bool { return chat.SendErrorOf(err).Reached != chat.Unsent }

// callPatiently is call for background work: it waits out the rate limit, and tries a failed call four times.
func (c *client) callPatiently(ctx context.Context, method string, do func(context.Context) error) error {
	for failures := 0; ; {
		err := c.call(ctx, method, "", spare, do)
		wait := chat.SendErrorOf(err).RetryAfter
		if wait == 0 {
			failures++
			wait = time.Duration(failures) * time.Second
		}
		if err == nil || final(err) || failures == 4 || !ctxio.Sleep(ctx, wait) {
			return err
		}
	}
}

// lookUp is call for what an acknowledgement waits on.
func (c *client) lookUp(ctx context.Context, method string, do func(context.Context) error) error {
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	return c.call(ctx, method, "", urgent, do)
}

const (
	postMessage = "chat.postMessage"
	shareFiles  = "files.completeUploadExternal"
	// postingMethods show a new message, so they cannot be repeated freely.
	postingMethods = postMessage + " " + shareFiles + " chat.startStream"

	// After doubtfulFaults, part of the call may have succeeded.
	doubtfulFaults = "internal_error fatal_error"
	passingFaults  = "internal_error fatal_error service_unavailable request_timeout team_added_to_org org_login_required ratelimited rate_limited"
	// Replies wait in the outbox while the operator mends a token.
	tokenFaults = "invalid_auth not_authed token_revoked token_expired account_inactive"
	goneFaults  = "channel_not_found not_in_channel is_archived user_not_found user_disabled cannot_dm_bot messages_tab_disabled " +
		"restricted_action restricted_action_read_only_channel restricted_action_thread_locked cannot_reply_to_message"
)

// classify tells the outbox what to do about a failure.
func classify(err error) error {
	if limited, ok := errors.AsType[*slack.RateLimitedError](err); ok {
		return &chat.SendError{Err: err, RetryAfter: max(limited.RetryAfter, time.Second)}
	}
	if statusOf(err) == http.StatusRequestEntityTooLarge {
		return &chat.SendError{Err: err, Refused: true}
	}
	answer, ok := errors.AsType[slack.SlackErrorResponse](err)
	switch {
	case !ok, among(answer.Err, passingFaults), among(answer.Err, tokenFaults):
		return err
	case answer.Err == "missing_scope":
		return &chat.SendError{Err: locales.New("slack.missing_scope").Code("Scope", answer.Needed), Refused: true}
	case among(answer.Err, goneFaults):
		return &chat.SendError{Err: err, Gone: true}
	}
	return &chat.SendError{Err: err, Refused: true}
}

// code is Slack's name for an error, if it came from Slack.
func code(err error) string {
	answer, _ := errors.AsType[slack.SlackErrorResponse](err)
	return answer.Err
}

// statusOf is the HTTP status that a call failed with, or 0.
func statusOf(err error) int {
	status, _ := errors.AsType[slack.StatusCodeError](err)
	return status.Code
}

// final reports whether the same call would fail again.
func final(err error) bool { return chat.SendErrorOf(err).Refused || chat.SendErrorOf(err).Gone }

func among(item, list string) bool { return slices.Contains(strings.Fields(list), item) }

// worthTrying reports whether a feature is worth trying in a place. Some workspaces
// lack the agent features, and some have them only in DMs.
func (c *client) worthTrying(feature string, at place) bool {
	_, refused := c.refusals.fresh(fmt.Sprint(feature, at.direct()))
	return !refused
}

// noteRefusal keeps a feature that Slack refused from being tried again for a while.
func (c *client) noteRefusal(feature string, at place, err error) {
	if chat.SendErrorOf(err).Refused {
		c.log.Info("Slack refused a feature, so a plainer one is used", "feature", feature, "error", err)
		c.refusals.put(fmt.Sprint(feature, at.direct()), true)
	}
}

// logFailure logs the failure of something that the bot can do without.
func (c *client) logFailure(err error) {
	if err != nil {
		c.log.Debug("a call to Slack failed", "error", err)
	}
}
