package inbox

import (
	"context"
	"fmt"
	"slices"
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

// IsPlain reports whether a message can go to the agent as it is.
func (in *Intake) IsPlain(msg chat.Incoming) bool {
	return msg.Command == "" && len(msg.Files) == 0 && (msg.Quote == nil || len(msg.Quote.Files) == 0) &&
		!slices.ContainsFunc(in.shortcuts, func(s Shortcut) bool { return s.Wants(msg) })
}

// Plain returns the agent's event for a message that IsPlain.
func Plain(msg chat.Incoming) store.Event {
	var items []Item
	if msg.Quote != nil {
		items = append(items, quoted(msg.Quote))
	}
	return compose(msg, append(items, said(msg)))
}

func quoted(quote *chat.Quote) Item {
	item := Item{Text: chat.Clip(quote.Text, 8000), Quoted: true, Origin: quote.Author}
	if quote.Own {
		item.Origin = ""
	} else if item.Origin == "" {
		item.Origin = "someone"
	}
	return item
}

func said(msg chat.Incoming) Item { return Item{Text: msg.Text, Origin: msg.ForwardedFrom} }

func (in *Intake) request(ctx context.Context, t *Turn) error {
	fetch := &receiver{Intake: in, turn: t}
	var quotedFiles []chat.Attachment
	if t.Quote != nil {
		quotedFiles = fetch.recall(ctx, t.Quote)
	}
	if wanted := t.missing(quotedFiles); len(wanted) > 0 {
		return wanted
	}
	if t.Quote != nil {
		item := quoted(t.Quote)
		item.Files = fetch.all(ctx, t.Quote.Ref, quotedFiles)
		t.Items = append(t.Items, item)
	}
	for _, msg := range t.Messages() {
		item := said(msg)
		item.Files = fetch.all(ctx, msg.Ref, msg.Files)
		t.Items = append(t.Items, item)
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	linked := in.TooBig != nil && len(t.Oversized) > 0
	if linked || fetch.failed > 0 && fetch.fetched == 0 {
		// The notice is the whole answer, but a later "try again" should find the caption.
		event := compose(t.Incoming, t.Items)
		event.Kind = store.EventNote
		t.Post(event)
		if linked {
			return in.TooBig(ctx, t)
		}
		return nil
	}
	for _, shortcut := range in.shortcuts {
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
