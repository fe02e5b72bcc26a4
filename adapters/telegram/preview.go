package telegram

import (
	"context"
	"errors"
	"hash/crc32"
	"strconv"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/adapters/internal/markup"
	"remora/adapters/sharedstate"
	"remora/internal/chat"
)

// draft is a reply in the making. In a group it is a real message, which the reply then replaces.
type draft struct {
	Busy, Finished bool
	ID             int
	// Shown is the checksum of its text.
	Shown uint32
}

func (s *sender) drafts(at place) *sharedstate.Table[draft] {
	if isGroup(at.chat) {
		return s.groupDrafts
	}
	return s.privateDrafts
}

// finishDraft returns the message to replace, if any. A reply does not wait for a
// preview in flight, which could land after it, but goes as a new message.
func (s *sender) finishDraft(ctx context.Context, at place, name string) (id int, err error) {
	err = s.drafts(at).Change(ctx, name, func(d *draft) {
		d.Finished = true
		if d.Busy {
			d.ID = 0
		}
		id = d.ID
	})
	return id, err
}

// Preview implements chat.Adapter.
func (s *sender) Preview(ctx context.Context, to chat.Address, name, text string) (err error) {
	if !s.previews.TryAcquire(1) {
		return nil
	}
	defer s.previews.Release(1)
	at, parts := s.moves.place(to), split(text)
	var over bool
	err = s.drafts(at).Change(ctx, name, func(d *draft) { over = d.Finished })
	switch {
	case over || err != nil:
	case len(parts) > 0 && isGroup(at.chat):
		err = s.previewByEditing(ctx, at, name, parts[0])
	case !s.pace.allowPreview(ctx, at.chat):
	case len(parts) == 0:
		err = s.typing(ctx, at)
	default:
		_, err = s.client.api.SendMessageDraft(ctx, &bot.SendMessageDraftParams{
			ChatID: at.chat, MessageThreadID: at.thread, DraftID: strconv.Itoa(int(crc32.ChecksumIEEE([]byte(name))>>1 | 1)),
			Text: toHTML(parts[len(parts)-1]), ParseMode: models.ParseModeHTML, CanStop: true,
		})
		// An older self-hosted server has no drafts.
		if refusalOf(err).says("not found") {
			err = s.typing(ctx, at)
		}
	}
	if wait := refusalOf(err).retryAfter(); wait > 0 {
		s.pace.hold(ctx, at.chat, chat.Outgoing{Spare: true}, wait)
	}
	if err != nil {
		return &chat.SendError{Err: bare(err), Reached: chat.SendErrorOf(err).Reached}
	}
	return nil
}

func (s *sender) typing(ctx context.Context, at place) error {
	_, err := s.client.api.SendChatAction(ctx, &bot.SendChatActionParams{ChatID: at.chat, MessageThreadID: at.thread, Action: models.ChatActionTyping})
	return err
}

func (s *sender) previewByEditing(ctx context.Context, at place, name string, text markup.Text) error {
	var mine draft
	err := s.groupDrafts.Change(ctx, name, func(d *draft) { mine, d.Busy = *d, !d.Finished })
	if err != nil || mine.Finished {
		return err
	}
	now := text.String()
	if sum := crc32.ChecksumIEEE([]byte(now)); sum != mine.Shown && s.pace.admit(ctx, at.chat, chat.Outgoing{Spare: true}) == nil {
		if markup.Units(now) < longestText-1 {
			text = append(text, markup.Span{Text: " …"})
		}
		var sent int
		if sent, err = s.sendPiece(ctx, at, piece{text: text}, mine.ID, true); err == nil {
			mine.ID, mine.Shown = sent, sum
		}
	}
	var overtaken bool
	unsaved := s.groupDrafts.Change(context.WithoutCancel(ctx), name, func(d *draft) {
		d.Busy, overtaken = false, d.Finished
		if !overtaken {
			d.ID, d.Shown = mine.ID, mine.Shown
		}
	})
	// The reply went first, or cannot learn of this message, so nothing will replace it.
	if (overtaken || unsaved != nil) && mine.ID != 0 {
		_, err = s.client.api.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: at.chat, MessageID: mine.ID})
	}
	return errors.Join(err, unsaved)
}
