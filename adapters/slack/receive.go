package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"golang.org/x/sync/errgroup"

	"remora/internal/chat"
	"remora/store"
)

// message is a post, as an event or from a channel's history.
type message struct {
	Type, Subtype, Channel, User, Username, Text, TS, Team string

	Thread      string `json:"thread_ts"`
	EventTS     string `json:"event_ts"`
	ParentUser  string `json:"parent_user_id"`
	Bot         string `json:"bot_id"`
	Files       []upload
	Blocks      []node
	Attachments []attachment
	// Message is the new state in a message_changed event. It has Edited if a person changed it.
	Message *message
	Edited  struct{ TS string }
}

// attachment is a shared message, a pasted table, or the body of another app's post.
type attachment struct {
	Pretext, Title, Text string
	Author               string `json:"author_name"`
	Shared               string `json:"from_url"`
	Fields               []struct{ Title, Value string }
	Blocks               []node
}

func fromHistory(channel string, posts []slack.Message) []message {
	var messages []message
	raw, _ := json.Marshal(posts)
	_ = json.Unmarshal(raw, &messages)
	for i := range messages {
		messages[i].Channel = channel
	}
	return messages
}

func (m message) isReply() bool { return m.Thread != "" && m.Thread != m.TS }

// place is where the answer goes.
func (m message) place() place {
	switch at := (place{channel: m.Channel}); {
	case m.isReply():
		return place{m.Channel, m.Thread}
	case at.direct():
		return at
	}
	return place{m.Channel, m.TS}
}

func (a *Adapter) receive(ctx context.Context, m message) error {
	byPerson := m.Bot == "" && m.User != "" && m.User != a.self.UserID && m.User != "USLACKBOT"
	if !byPerson || m.TS == "" || m.Subtype != "" && !among(m.Subtype, "file_share thread_broadcast me_message") {
		return nil
	}
	// A mention comes as two events, which share only the timestamp.
	if _, repeat := a.stored.fresh(m.Channel + m.TS); repeat {
		return nil
	}
	at := m.place()
	_, followed, err := a.thread(ctx, at)
	if err != nil || !a.addressed(m, followed) {
		return err
	}
	msg, err := a.incoming(ctx, at, m.User)
	if err != nil {
		return err
	}
	msg.Key, msg.Ref = m.TS, m.TS
	if seconds, err := strconv.ParseFloat(m.TS, 64); err == nil {
		msg.Sent = time.UnixMilli(int64(seconds * 1000))
	}
	a.fill(ctx, &msg, m)
	if m.isReply() && !followed && msg.Command == "" && msg.Quote == nil {
		if msg.Quote, err = a.parent(ctx, at); err != nil {
			return err
		}
	}
	if msg.Command+msg.Text == "" && len(msg.Files) == 0 && msg.Quote == nil {
		msg.Command = "start"
	}
	return a.keep(ctx, m, msg, followed)
}

// keep stores a message and follows its thread. The acknowledgement waits for one commit where it can.
func (a *Adapter) keep(ctx context.Context, m message, msg chat.Incoming, followed bool) error {
	at := m.place()
	a.note(a.arrived.Change(ctx, at.key(), func(newest *string) { *newest = max(*newest, m.TS) }))
	var following errgroup.Group
	if at.thread == m.TS {
		// The thread under a mention is followed whatever becomes of the mention.
		following.Go(func() error { return a.advance(ctx, at, m) })
	}
	if err := errors.Join(a.inbox.Receive(ctx, msg), following.Wait()); err != nil {
		return err
	}
	switch {
	case !m.isReply():
		at.thread = ""
		fallthrough
	case followed:
		// If this is lost, the message is only fetched again and known for a repeat.
		a.jobs.start(func(ctx context.Context) { a.note(a.advance(ctx, at, m)) })
	case msg.Command == "":
		// After a command, the thread's first request is still to come and will need the parent.
		if err := a.advance(ctx, at, m); err != nil {
			return err
		}
	}
	a.stored.put(m.Channel+m.TS, true)
	return nil
}

// addressed reports whether a message is meant for the bot.
func (a *Adapter) addressed(m message, followed bool) bool {
	if m.place().direct() || m.Type == "app_mention" || a.mention(m.Text) != "" {
		return true
	}
	toSomeoneElse := strings.HasPrefix(m.Text, "<@")
	return m.isReply() && (followed || m.ParentUser == a.self.UserID) && !toSomeoneElse
}

func (a *Adapter) fill(ctx context.Context, msg *chat.Incoming, m message) {
	text := strings.TrimSpace(m.Text)
	if mention := a.mention(text); mention != "" {
		if rest, leads := strings.CutPrefix(text, mention); leads {
			text = strings.TrimLeft(rest, ":,")
		}
		text = strings.TrimSuffix(text, mention)
	}
	msg.Text, msg.Files = a.readText(ctx, text), attachments(m.Files)
	if strings.HasPrefix(msg.Text, "!") || strings.HasPrefix(msg.Text, "/") {
		a.findCommand(msg, msg.Text[1:])
	}
	for _, attached := range m.Attachments {
		switch body := a.readAttachment(ctx, attached); {
		case attached.Shared == "" && attached.Author == "":
			msg.Text = strings.TrimSpace(msg.Text + "\n\n" + body)
		case msg.Text == "":
			msg.Text, msg.ForwardedFrom = body, cmp.Or(attached.Author, attached.Shared)
		case !strings.Contains(m.Text, attached.Shared) || attached.Shared == "":
			msg.Quote = &chat.Quote{Author: attached.Author, Text: body}
		}
	}
}

// parent fetches the message that a thread hangs from. An error means that it may be had later.
func (a *Adapter) parent(ctx context.Context, at place) (*chat.Quote, error) {
	var posts []slack.Message
	err := a.lookUp(ctx, "conversations.replies", func(ctx context.Context) (err error) {
		posts, _, _, err = a.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{ChannelID: at.channel, Timestamp: at.thread, Limit: 1})
		return err
	})
	if final(err) {
		a.options.Log.Warn("a thread's first message could not be read", "channel", at.channel, "error", err)
		return nil, nil
	}
	messages := fromHistory(at.channel, posts)
	i := slices.IndexFunc(messages, func(m message) bool { return m.TS == at.thread })
	if i < 0 {
		return nil, err
	}
	m := messages[i]
	quote := &chat.Quote{Ref: m.TS, Own: m.User == a.self.UserID, Author: m.Username, Text: a.readText(ctx, m.Text), Files: attachments(m.Files)}
	// An app's text is only a summary of its blocks.
	if m.Bot != "" && len(m.Blocks) > 0 {
		quote.Text = cmp.Or(a.readBlocks(ctx, m.Blocks), quote.Text)
	}
	for _, attached := range m.Attachments {
		quote.Text = strings.TrimSpace(quote.Text + "\n\n" + a.readAttachment(ctx, attached))
	}
	if m.User != "" && !quote.Own {
		author, _ := a.person(ctx, m.User)
		quote.Author = author.Name
	}
	return quote, nil
}

func (a *Adapter) thread(ctx context.Context, at place) (record SlackThread, found bool, err error) {
	err = a.options.Store.View(ctx, store.Global, func(tx *store.Tx) error {
		record, found = SlackThreads.Get(tx, at.key())
		return nil
	})
	return record, found, err
}

// advance records that a conversation has been read as far as m.
func (a *Adapter) advance(ctx context.Context, at place, m message) error {
	return a.options.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		if old, _ := SlackThreads.Get(tx, at.key()); m.TS > old.Last {
			SlackThreads.Put(tx, at.key(), SlackThread{
				Channel: at.channel, Thread: at.thread, Last: m.TS, User: m.User, Team: m.Team, At: time.Now(),
			})
		}
		return nil
	})
}
