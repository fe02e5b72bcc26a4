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
)

// receiver turns Slack's events into the inbox's. They come by the socket, the webhook or catchUp.
type receiver struct {
	*client
	session   *session
	directory *directory
	threads   *threads
	statuses  *statuses
	jobs      *jobs
	lanes     lanes
	// stored holds the messages that the inbox has, so that a repeat needs no commit.
	stored cache[bool]
}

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
	at := place{m.Channel, m.TS}
	if m.isReply() {
		at.thread = m.Thread
	} else if at.direct() {
		at.thread = ""
	}
	return at
}

func (r *receiver) receive(ctx context.Context, m message) error {
	byPerson := m.Bot == "" && m.User != "" && m.User != r.session.self.UserID && m.User != "USLACKBOT"
	if !byPerson || m.TS == "" || m.Subtype != "" && !among(m.Subtype, "file_share thread_broadcast me_message") {
		return nil
	}
	// A mention comes as two events, which share only the timestamp.
	if _, repeat := r.stored.fresh(m.Channel + m.TS); repeat {
		return nil
	}
	at := m.place()
	_, followed, err := r.threads.get(ctx, at)
	if err != nil || !r.addressed(m, followed) {
		return err
	}
	msg, err := r.directory.incoming(ctx, at, m.User)
	if err != nil {
		return err
	}
	msg.Key, msg.Ref = m.TS, m.TS
	if seconds, err := strconv.ParseFloat(m.TS, 64); err == nil {
		msg.Sent = time.UnixMilli(int64(seconds * 1000))
	}
	r.fill(ctx, &msg, m)
	if m.isReply() && !followed && msg.Command == "" && msg.Quote == nil {
		if msg.Quote, err = r.parent(ctx, at); err != nil {
			return err
		}
	}
	if msg.Command+msg.Text == "" && len(msg.Files) == 0 && msg.Quote == nil {
		msg.Command = "start"
	}
	return r.keep(ctx, m, msg, followed)
}

// keep stores a message and follows its thread. The acknowledgement waits for one commit where it can.
func (r *receiver) keep(ctx context.Context, m message, msg chat.Incoming, followed bool) error {
	at := m.place()
	r.logFailure(r.threads.arrived.Change(ctx, at.key(), func(newest *string) { *newest = max(*newest, m.TS) }))
	var following errgroup.Group
	if at.thread == m.TS {
		// The thread under a mention is followed whatever becomes of the mention.
		following.Go(func() error { return r.threads.markRead(ctx, at, m) })
	}
	if err := errors.Join(r.session.inbox.Receive(ctx, msg), following.Wait()); err != nil {
		return err
	}
	switch {
	case !m.isReply():
		at.thread = ""
		fallthrough
	case followed:
		// If this write is lost, catchUp fetches the message again and the inbox drops the repeat.
		r.jobs.start(func(ctx context.Context) { r.logFailure(r.threads.markRead(ctx, at, m)) })
	case msg.Command == "":
		// After a command, the thread's first request is still to come and will need the parent.
		if err := r.threads.markRead(ctx, at, m); err != nil {
			return err
		}
	}
	r.stored.put(m.Channel+m.TS, true)
	return nil
}

// addressed reports whether a message is meant for the bot.
func (r *receiver) addressed(m message, followed bool) bool {
	if m.place().direct() || m.Type == "app_mention" || r.directory.mention(m.Text) != "" {
		return true
	}
	toSomeoneElse := strings.HasPrefix(m.Text, "<@")
	return m.isReply() && (followed || m.ParentUser == r.session.self.UserID) && !toSomeoneElse
}

func (r *receiver) fill(ctx context.Context, msg *chat.Incoming, m message) {
	text := strings.TrimSpace(m.Text)
	if mention := r.directory.mention(text); mention != "" {
		if rest, leads := strings.CutPrefix(text, mention); leads {
			text = strings.TrimLeft(rest, ":,")
		}
		text = strings.TrimSuffix(text, mention)
	}
	msg.Text, msg.Files = r.directory.readText(ctx, text), attachments(m.Files)
	if strings.HasPrefix(msg.Text, "!") || strings.HasPrefix(msg.Text, "/") {
		r.findCommand(msg, msg.Text[1:])
	}
	for _, attached := range m.Attachments {
		switch body := r.directory.readAttachment(ctx, attached); {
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
func (r *receiver) parent(ctx context.Context, at place) (*chat.Quote, error) {
	var posts []slack.Message
	err := r.lookUp(ctx, "conversations.replies", func(ctx context.Context) (err error) {
		posts, _, _, err = r.api.GetConversationRepliesContext(ctx, &slack.GetConversationRepliesParameters{ChannelID: at.channel, Timestamp: at.thread, Limit: 1})
		return err
	})
	if final(err) {
		r.log.Warn("a thread's first message could not be read", "channel", at.channel, "error", err)
		return nil, nil
	}
	messages := fromHistory(at.channel, posts)
	i := slices.IndexFunc(messages, func(m message) bool { return m.TS == at.thread })
	if i < 0 {
		return nil, err
	}
	m := messages[i]
	quote := &chat.Quote{Ref: m.TS, Own: m.User == r.session.self.UserID, Author: m.Username, Text: r.directory.readText(ctx, m.Text), Files: attachments(m.Files)}
	// An app's text is only a summary of its blocks.
	if m.Bot != "" && len(m.Blocks) > 0 {
		quote.Text = cmp.Or(r.directory.readBlocks(ctx, m.Blocks), quote.Text)
	}
	for _, attached := range m.Attachments {
		quote.Text = strings.TrimSpace(quote.Text + "\n\n" + r.directory.readAttachment(ctx, attached))
	}
	if m.User != "" && !quote.Own {
		author, _ := r.directory.person(ctx, m.User)
		quote.Author = author.Name
	}
	return quote, nil
}
