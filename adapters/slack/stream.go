package slack

import (
	"cmp"
	"context"
	"errors"
	"strings"
	"time"
	"unicode"

	"github.com/slack-go/slack"
)

// streamBytes keeps a stream within the 12,000 characters of a message.
const streamBytes = 8000

// streamLife is safely under the five minutes after which Slack breaks a stream off.
const streamLife = 4 * time.Minute

var errNoStream = errors.New("a stream cannot be used here")

// startStream works only in a thread, and in a channel only for someone who wrote there.
func (a *Adapter) startStream(ctx context.Context, at place, options ...slack.MsgOption) (ts string, err error) {
	if at.thread == "" || !a.offers("streaming", at) {
		return "", errNoStream
	}
	if !at.direct() {
		asker, found, err := a.thread(ctx, at)
		if !found || err != nil {
			return "", errNoStream
		}
		select {
		case <-a.ready:
		default:
			return "", errNoStream
		}
		options = append(options, slack.MsgOptionRecipientUserID(asker.User), slack.MsgOptionRecipientTeamID(cmp.Or(asker.Team, a.self.TeamID)))
	}
	err = a.call(ctx, "chat.startStream", "", spare, func(ctx context.Context) (err error) {
		_, ts, err = a.api.StartStreamContext(ctx, at.channel, append(options, inThread(at))...)
		return err
	})
	a.learn("streaming", at, err)
	return ts, err
}

func (a *Adapter) appendStream(ctx context.Context, at place, ts string, chunks ...slack.StreamChunk) error {
	return a.call(ctx, "chat.appendStream", "", spare, func(ctx context.Context) error {
		_, _, err := a.api.AppendStreamContext(ctx, at.channel, ts, slack.MsgOptionChunks(chunks...))
		return err
	})
}

// stopStream succeeds too if Slack or the person has already stopped it.
func (a *Adapter) stopStream(ctx context.Context, at place, ts string) error {
	err := a.call(ctx, "chat.stopStream", "", urgent, func(ctx context.Context) error {
		_, _, err := a.api.StopStreamContext(ctx, at.channel, ts)
		return err
	})
	if final(err) {
		return nil
	}
	return err
}

// defuse keeps streamed text, which Slack parses itself, from notifying anyone or
// having a link fetched, by an invisible joiner inside each mention and address. It
// only looks back, so a longer text's result always starts with a shorter one's.
func defuse(text string) string {
	var b strings.Builder
	var before rune
	for _, r := range text {
		mention := (before == '<' || before == '@') && !unicode.IsSpace(r)
		link := before == ':' && r == '/' || before == '.' && unicode.IsLetter(r) || before == ']' && (r == '(' || r == ':')
		if mention || link {
			b.WriteRune('\u2060')
		}
		b.WriteRune(r)
		before = r
	}
	return b.String()
}
