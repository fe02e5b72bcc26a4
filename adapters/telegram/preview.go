package telegram

import (
	"context"
	"hash/crc32"
	"strconv"
	"sync"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/adapters/internal/markup"
	"remora/internal/chat"
)

// draft is a reply in the making. In a group it is a real message, which the reply then replaces.
type draft struct {
	mu             sync.Mutex
	busy, finished bool
	id             int
	shown          string
}

func (d *draft) begin() (id int, shown string, ok bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busy = !d.finished
	return d.id, d.shown, d.busy
}

// end reports whether the reply overtook this preview, which leaves its message to be removed.
func (d *draft) end(id int, shown string) (overtaken bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.busy = false
	if !d.finished {
		d.id, d.shown = id, shown
	}
	return d.finished
}

// finish returns the message to replace, if any. A reply does not wait for a
// preview in flight, which could land after it, but goes as a new message.
func (d *draft) finish() int {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.finished = true; d.busy {
		d.id = 0
	}
	return d.id
}

func (d *draft) over() bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.finished
}

// Preview implements chat.Adapter.
func (a *Adapter) Preview(ctx context.Context, to chat.Address, name, text string) (err error) {
	select {
	case a.previews <- struct{}{}:
		defer func() { <-a.previews }()
	default:
		return nil
	}
	at, d, parts := a.place(to), a.drafts.get(name), split(text)
	switch {
	case d.over():
	case len(parts) > 0 && isGroup(at.chat):
		err = a.previewByEditing(ctx, at, d, parts[0])
	case !a.pace.allowHint(at.chat):
	case len(parts) == 0:
		err = a.typing(ctx, at)
	default:
		_, err = a.api.SendMessageDraft(ctx, &bot.SendMessageDraftParams{
			ChatID: at.chat, MessageThreadID: at.thread, DraftID: strconv.Itoa(int(crc32.ChecksumIEEE([]byte(name))>>1 | 1)),
			Text: toHTML(parts[len(parts)-1]), ParseMode: models.ParseModeHTML, CanStop: true,
		})
		// An older self-hosted server has no drafts.
		if refusalOf(err).says("not found") {
			err = a.typing(ctx, at)
		}
	}
	if wait := refusalOf(err).retryAfter(); wait > 0 {
		a.pace.hold(at.chat, chat.Outgoing{Spare: true}, wait)
	}
	return bare(err)
}

func (a *Adapter) typing(ctx context.Context, at place) error {
	_, err := a.api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: at.chat, MessageThreadID: at.thread, Action: models.ChatActionTyping})
	return err
}

func (a *Adapter) previewByEditing(ctx context.Context, at place, d *draft, text markup.Text) (err error) {
	id, shown, ok := d.begin()
	if !ok {
		return nil
	}
	if now := text.String(); now != shown && a.pace.admit(ctx, at.chat, chat.Outgoing{Spare: true}) == nil {
		if markup.Units(now) < longestText-1 {
			text = append(text, markup.Span{Text: " …"})
		}
		var sent int
		if sent, err = a.sendPiece(ctx, at, piece{text: text}, id, true); err == nil {
			id, shown = sent, now
		}
	}
	if d.end(id, shown) && id != 0 {
		_, err = a.api.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: at.chat, MessageID: id})
	}
	return err
}
