package telegram

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/adapters/sharedstate"
	"remora/internal/chat"
	"remora/locales"
)

// receiver turns Telegram's updates into the inbox's events. They come by poll.go or webhook.go.
type receiver struct {
	client   *client
	sender   *sender
	pollWait time.Duration
	// webhook is its public address, or empty for polling.
	webhook string
	albums  *sharedstate.Table[album]
	hinted  *sharedstate.Table[bool]

	// ready is closed once start has set the fields below.
	ready   chan struct{}
	inbox   chat.Inbox
	me      *models.User
	mention *regexp.Regexp
}

func (r *receiver) start(me *models.User, inbox chat.Inbox) {
	r.me, r.inbox = me, inbox
	r.mention = regexp.MustCompile(`(?i)(^|[^\w/])@` + regexp.QuoteMeta(me.Username) + `\b[,:]? ?`)
	close(r.ready)
}

// pressedOn returns the message under a button. For an old message Telegram gives only its id and chat.
func pressedOn(query *models.CallbackQuery) *models.Message {
	if stub := query.Message.InaccessibleMessage; stub != nil {
		return &models.Message{ID: stub.MessageID, Chat: stub.Chat}
	}
	return cmp.Or(query.Message.Message, &models.Message{})
}

func number(id int64) string { return strconv.FormatInt(id, 10) }

func addressOf(m *models.Message) chat.Address {
	at := chat.Address{Platform: platform, Chat: number(m.Chat.ID)}
	if m.IsTopicMessage && m.MessageThreadID != 0 {
		at.Thread = strconv.Itoa(m.MessageThreadID)
	}
	return at
}

func userOf(u *models.User) chat.User {
	return chat.User{ID: chat.UserID(platform + ":" + number(u.ID)), Name: nameOf(u), Language: u.LanguageCode}
}

func (r *receiver) followMove(ctx context.Context, m *models.Message) error {
	switch {
	case m == nil:
	case m.MigrateToChatID != 0:
		return r.sender.moves.record(ctx, number(m.Chat.ID), number(m.MigrateToChatID))
	case m.MigrateFromChatID != 0:
		return r.sender.moves.record(ctx, number(m.MigrateFromChatID), number(m.Chat.ID))
	}
	return nil
}

// route returns an update's chat, and the function that hands the update to the inbox.
func (r *receiver) route(ctx context.Context, u *models.Update) (chatID int64, receive func() error) {
	switch {
	case u.Message != nil:
		return u.Message.Chat.ID, func() error { return r.receiveMessage(ctx, u.ID, u.Message) }
	case u.EditedMessage != nil:
		return u.EditedMessage.Chat.ID, func() error { return r.receiveEdit(ctx, u.ID, u.EditedMessage) }
	case u.CallbackQuery != nil:
		return pressedOn(u.CallbackQuery).Chat.ID, func() error { return r.receivePress(ctx, u.CallbackQuery) }
	case u.StoppedMessageGeneration != nil:
		// Drafts exist only in private chats, whose id is the person's.
		stopped := u.StoppedMessageGeneration
		stop := chat.Incoming{
			Key: "stop:" + number(u.ID), Command: "stop",
			At:   addressOf(&models.Message{Chat: stopped.Chat, MessageThreadID: stopped.MessageThreadID, IsTopicMessage: true}),
			From: userOf(&models.User{ID: stopped.Chat.ID, FirstName: stopped.Chat.FirstName, LastName: stopped.Chat.LastName}),
		}
		return stopped.Chat.ID, func() error { return r.inbox.Receive(ctx, stop) }
	}
	return 0, func() error { return nil }
}

func (r *receiver) receivePress(ctx context.Context, query *models.CallbackQuery) error {
	on := pressedOn(query)
	answer, err := r.inbox.Press(ctx, chat.Press{
		Key: "press:" + query.ID, At: addressOf(on), From: userOf(&query.From), Button: query.Data, Ref: strconv.Itoa(on.ID),
	})
	if err != nil {
		return err
	}
	go func() {
		// This only ends the button's spinner, and Telegram refuses it when late.
		_, _ = r.client.api.AnswerCallbackQuery(context.WithoutCancel(ctx), &bot.AnswerCallbackQueryParams{
			CallbackQueryID: query.ID, Text: chat.Clip(answer, 200), ShowAlert: answer != "",
		})
	}()
	return nil
}

func (r *receiver) incoming(updateID int64, m *models.Message) chat.Incoming {
	return chat.Incoming{
		Key: fmt.Sprintf("%d:%d", updateID, m.ID), At: addressOf(m), Ref: strconv.Itoa(m.ID), Group: m.Chat.Type != models.ChatTypePrivate,
		Title: m.Chat.Title, Text: textOf(m), Files: filesOf(m), Album: m.MediaGroupID, ForwardedFrom: originOf(m.ForwardOrigin), Quote: r.quoteOf(m),
		Sent: time.Unix(int64(max(m.Date, m.EditDate)), 0),
	}
}

// receiveEdit starts no new turn. It only lets the inbox remove a secret that was edited in.
func (r *receiver) receiveEdit(ctx context.Context, updateID int64, m *models.Message) error {
	inbox, ok := r.inbox.(chat.SecretInbox)
	if !ok || m.From == nil || m.From.IsBot || m.SenderChat != nil || m.Text+m.Caption == "" {
		return nil
	}
	msg := r.incoming(updateID, m)
	msg.From = userOf(m.From)
	if !r.address(&msg, m) {
		return nil
	}
	return inbox.Edited(ctx, msg)
}

func (r *receiver) receiveMessage(ctx context.Context, updateID int64, m *models.Message) error {
	msg := r.incoming(updateID, m)
	if msg.Text == "" && msg.Files == nil || m.IsAutomaticForward {
		return nil
	}
	addressed := r.address(&msg, m)
	switch {
	case m.SenderChat != nil:
		// Its From is a placeholder that all anonymous senders share.
		if addressed && r.firstHint(ctx, msg.At.Chat) {
			hint := chat.Outgoing{Text: locales.New("telegram.anonymous").Markdown(locales.English), Spare: true}
			go func() { _, _ = r.sender.Send(context.WithoutCancel(ctx), msg.At, hint, 0) }()
		}
		return nil
	case m.From == nil || m.From.IsBot:
		return nil
	}
	msg.From = userOf(m.From)
	if msg.Group && msg.Album != "" {
		return r.receiveAlbumItem(ctx, msg, addressed)
	} else if addressed {
		return r.inbox.Receive(ctx, msg)
	}
	// This may be the rest of a long secret that Telegram's app split, whose first part named the bot.
	if inbox, ok := r.inbox.(chat.SecretInbox); ok && len(msg.Files) == 0 {
		return inbox.Overheard(ctx, msg)
	}
	return nil
}

// album gathers a group's album, of which only the item with the caption names the bot.
type album struct {
	Addressed bool
	Waiting   []chat.Incoming
}

func (r *receiver) receiveAlbumItem(ctx context.Context, msg chat.Incoming, addressed bool) error {
	name := msg.At.Chat + ":" + msg.Album
	same := func(m chat.Incoming) func(chat.Incoming) bool {
		return func(other chat.Incoming) bool { return other.Key == m.Key }
	}
	var now album
	err := r.albums.Change(ctx, name, func(al *album) {
		al.Addressed = al.Addressed || addressed
		if !slices.ContainsFunc(al.Waiting, same(msg)) {
			al.Waiting = append(al.Waiting, msg)
		}
		now = album{al.Addressed, slices.Clone(al.Waiting)}
	})
	for i := 0; err == nil && now.Addressed && i < len(now.Waiting); i++ {
		if err = r.inbox.Receive(ctx, now.Waiting[i]); err == nil {
			err = r.albums.Change(ctx, name, func(al *album) { al.Waiting = slices.DeleteFunc(al.Waiting, same(now.Waiting[i])) })
		}
	}
	return err
}

// firstHint reports whether a chat has not been told lately that anonymous senders go unheard.
func (r *receiver) firstHint(ctx context.Context, chatID string) (first bool) {
	err := r.hinted.Change(ctx, chatID, func(hinted *bool) { first, *hinted = !*hinted, true })
	return first && err == nil
}

var commandShape = regexp.MustCompile(`(?s)^/(\w{1,32})(?:@(\w+))?(?:\s+(.*))?$`)

// address reports whether a message is meant for the bot, and takes the mention or command out of its text.
func (r *receiver) address(msg *chat.Incoming, m *models.Message) bool {
	addressed := !msg.Group || msg.Quote != nil && msg.Quote.Own
	if m.ForwardOrigin != nil {
		// A mention or a command in a forwarded message is someone else's.
		return addressed
	}
	if msg.Group && r.mention.MatchString(msg.Text) {
		addressed = true
		if rest := strings.TrimSpace(r.mention.ReplaceAllString(msg.Text, "$1")); rest != "" {
			msg.Text = rest
		}
	}
	addressed = addressed || slices.ContainsFunc(slices.Concat(m.Entities, m.CaptionEntities), func(e models.MessageEntity) bool {
		return e.User != nil && e.User.ID == r.me.ID
	})
	match := commandShape.FindStringSubmatch(msg.Text)
	if match == nil {
		return addressed
	}
	msg.Written, msg.Command, msg.Text = msg.Text, strings.ToLower(match[1]), strings.TrimSpace(match[3])
	if match[2] != "" {
		return !msg.Group || strings.EqualFold(match[2], r.me.Username)
	}
	// In a group, an unknown command is another bot's.
	return addressed || slices.ContainsFunc(r.inbox.Commands(locales.English), func(c chat.Command) bool { return c.Name == msg.Command })
}

func (r *receiver) quoteOf(m *models.Message) *chat.Quote {
	var quote chat.Quote
	switch earlier, outside := m.ReplyToMessage, m.ExternalReply; {
	case outside != nil:
		quote.Author = originOf(&outside.Origin)
		quote.Files = filesOf(&models.Message{
			ID: outside.MessageID, Photo: outside.Photo, Video: outside.Video, Animation: outside.Animation, VideoNote: outside.VideoNote,
			Document: outside.Document, Audio: outside.Audio, Voice: outside.Voice, LivePhoto: outside.LivePhoto,
		})
	case earlier == nil || earlier.ForumTopicCreated != nil:
		// Every message in a topic counts as a reply to the one that opened it.
		return nil
	default:
		quote.Ref, quote.Text, quote.Files = strconv.Itoa(earlier.ID), textOf(earlier), filesOf(earlier)
		switch {
		case earlier.ForwardOrigin != nil:
			quote.Author = originOf(earlier.ForwardOrigin)
		case earlier.SenderChat != nil:
			quote.Author = earlier.SenderChat.Title
		case earlier.From != nil:
			quote.Author, quote.Own = nameOf(earlier.From), earlier.From.ID == r.me.ID
		}
	}
	if m.Quote != nil && (m.Quote.IsManual || quote.Text == "") {
		quote.Text = m.Quote.Text
	}
	return &quote
}
