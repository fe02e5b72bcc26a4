package inbox

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/runtime/attachments"
	"remora/store"
)

// Item is one message of a turn, or the message that it quotes.
type Item struct {
	Text  string
	Files []Received
	// Quoted marks the earlier message that the turn replies to.
	Quoted bool
	// Origin says whose words these are, when they are not the sender's.
	Origin string
}

// Received is an attachment, now in the workspace.
type Received struct {
	attachments.FileInfo
	// Sent is how the platform presented it: a voice note differs from an audio file.
	Sent chat.Kind
	// Problem, in English, is why it could not be fetched. Path is then only its name.
	Problem string
}

// Plain returns the request that a message's words make, without its files.
func Plain(msg chat.Incoming) store.Event {
	return compose(msg, itemsOf([]chat.Incoming{msg}, func(string, []chat.Attachment) []Received { return nil }))
}

// request handles a message that is meant for the agent. Once its files are here, the shortcuts see it first.
func (r *router) request(ctx context.Context, t *Turn) error {
	files := &turnFiles{turn: t, packer: r.packer, hasTooBig: r.tooBig != nil}
	messages := t.Messages()
	messages[0].Quote = files.preferOwnCopy(ctx, t.Quote)
	if wanted := files.missing(messages); len(wanted) > 0 {
		return wanted
	}
	t.Items = itemsOf(messages, func(ref string, sent []chat.Attachment) []Received { return files.describe(ctx, ref, sent) })
	if err := ctx.Err(); err != nil {
		return err
	}
	tooBig := files.hasTooBig && len(t.Oversized) > 0
	if tooBig || files.failed > 0 && files.fetched == 0 {
		// The notice is the whole answer, but a later "try again" should find the caption.
		event := t.Event()
		event.Kind = store.EventNote
		t.Post(event)
		if tooBig {
			return r.tooBig(ctx, t)
		}
		return nil
	}
	for _, shortcut := range r.shortcuts {
		if !shortcut.Wants(t.Incoming) {
			continue
		}
		if done, err := shortcut.Handle(ctx, t); done || err != nil {
			return err
		}
	}
	t.Post(t.Event())
	return nil
}

// itemsOf lists what the first message quotes, and then each message.
func itemsOf(messages []chat.Incoming, describe func(ref string, files []chat.Attachment) []Received) (items []Item) {
	if quote := messages[0].Quote; quote != nil {
		item := Item{Text: chat.Clip(quote.Text, 8000), Files: describe(quote.Ref, quote.Files), Quoted: true}
		if !quote.Own {
			item.Origin = cmp.Or(quote.Author, "someone")
		}
		items = append(items, item)
	}
	for _, msg := range messages {
		items = append(items, Item{Text: msg.Text, Files: describe(msg.Ref, msg.Files), Origin: msg.ForwardedFrom})
	}
	return items
}

// Event returns the request that the turn's Items make.
func (t *Turn) Event() store.Event { return compose(t.Incoming, t.Items) }

// compose lays a turn out for the model, each caption beside its own file.
func compose(msg chat.Incoming, items []Item) store.Event {
	request := &store.Request{}
	event := store.Event{Kind: store.EventRequest, At: msg.At, From: msg.From, Request: request}
	note := func(format string, args ...any) {
		request.Parts = append(request.Parts, transcript.Part{Text: fmt.Sprintf(format, args...), Context: true})
	}
	if msg.Group {
		note("[From %q]", msg.From.Name)
	}
	for _, item := range items {
		switch {
		case item.Quoted && item.Origin == "":
			note("[Replying to your message:]\n%s", blockquote(item.Text))
		case item.Quoted:
			note("[Replying to %q:]\n%s", item.Origin, blockquote(item.Text))
		case item.Origin != "":
			note("[Forwarded from %q:]\n%s", item.Origin, blockquote(item.Text))
			event.Outside = true
		}
		for _, file := range item.Files {
			if file.Problem != "" {
				note("[The attachment %q was not received: %s]", file.Path, file.Problem)
				continue
			}
			note("[Attached: %s (%s)]", file.Path, file.Facts)
			if file.Image != nil {
				request.Parts = append(request.Parts, transcript.Part{Image: file.Image})
			}
			request.Load = append(request.Load, file.Load...)
			event.Outside = event.Outside || file.Kind == chat.Document
		}
		if !item.Quoted && item.Origin == "" && item.Text != "" {
			request.Parts = append(request.Parts, transcript.Part{Text: item.Text})
		}
	}
	return event
}

func blockquote(text string) string { return "> " + strings.ReplaceAll(text, "\n", "\n> ") }
