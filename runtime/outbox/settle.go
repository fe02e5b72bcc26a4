package outbox

import (
	"slices"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// noticeName marks the notice about a refused letter, which gets no notice of its own.
const noticeName = "refused"

// nextMessage is a letter's message or, while its files go one by one, the next file. The text goes with the last.
func nextMessage(letter store.OutboxItem) chat.Outgoing {
	msg := letter.Message
	if letter.Apart && len(msg.Files) > 1 {
		return chat.Outgoing{Files: msg.Files[:1], Bulk: msg.Bulk, For: msg.For}
	}
	return msg
}

// settle records one attempt, and returns the files that are no longer needed.
func (d *Sender) settle(tx *store.Tx, entry store.Entry[store.OutboxItem], came outcome) (spent []chat.File) {
	letter, queue := entry.Value, entry.Value.To.String()
	verdict, finished := chat.VerdictOf(came.failure), false
	switch {
	case came.failure == nil:
		noteSent(tx, letter, came.Receipt)
		finished = advance(&letter, came.More)
	case came.unconfirmed():
		d.offerAgain(tx, letter)
		letter.Keep = true
		finished = advance(&letter, letter.Part+1 < len(came.parts))
	case verdict.Refused && takeApart(&letter, came.parts):
	case verdict.Refused && letter.Apart && letter.Part == 0 && len(letter.Message.Files) > 0:
		lost := letter
		lost.Message = nextMessage(letter)
		d.refuse(tx, store.Refusal{At: time.Now(), Item: lost, Reason: came.failure.Error()})
		letter.Message.Files, letter.Tries = letter.Message.Files[1:], store.Tries{}
		finished = len(letter.Message.Files) == 0 && letter.Message.Text == ""
	case hopeless(letter.Tries, came.failure):
		d.refuse(tx, store.Refusal{At: time.Now(), Item: letter, Reason: came.failure.Error(), Gone: verdict.Gone})
		finished = true
	default:
		d.postpone(&letter.Tries, letter.To, came)
	}
	spent = entry.Value.Message.Files
	if finished {
		store.Outbox.Delete(tx, queue, entry.Seq)
	} else {
		store.Outbox.Put(tx, queue, entry.Seq, letter)
		spent = spent[:len(spent)-len(letter.Message.Files)]
	}
	if letter.Keep {
		return nil
	}
	return spent
}

func noteSent(tx *store.Tx, letter store.OutboxItem, receipt chat.Receipt) {
	if files := nextMessage(letter).Files; letter.Part == 0 && len(files) == 1 && files[0].Source != "" {
		store.MessageFiles.Put(tx, store.MessageKey(letter.To, receipt.Ref), store.MessageFile{Path: files[0].Source, Size: files[0].Size, At: time.Now()})
	}
	if !receipt.More && letter.Name != "" && letter.Name != noticeName {
		store.Posts.Put(tx, letter.To.String()+"/"+letter.Name, store.Posted{Ref: receipt.Ref, At: time.Now()})
	}
}

// advance moves a letter past the part that it was at, and reports whether that was its last.
func advance(letter *store.OutboxItem, more bool) (finished bool) {
	letter.Tries = (store.Tries{})
	switch {
	case letter.Only:
		return true
	case more:
		letter.Part++
	case letter.Apart && len(letter.Message.Files) > 1:
		letter.Message.Files, letter.Part = letter.Message.Files[1:], 0
	default:
		return true
	}
	return false
}

// takeApart has the rest of a letter's files go one by one after a refusal, which may be
// of one file or of their size together. A card is whole or nothing, so it is left alone.
func takeApart(letter *store.OutboxItem, parts []chat.Part) bool {
	if letter.Apart || letter.Only || letter.Name != "" || len(letter.Message.Files) < 2 || letter.Part >= len(parts) || parts[letter.Part].Files == 0 {
		return false
	}
	sent := parts[:letter.Part]
	for _, part := range sent {
		letter.Message.Files = letter.Message.Files[part.Files:]
	}
	if slices.ContainsFunc(sent, func(part chat.Part) bool { return part.Text }) {
		letter.Message.Text = ""
	}
	letter.Apart, letter.Part, letter.Tries = true, 0, store.Tries{}
	return true
}

func (d *Sender) refuse(tx *store.Tx, refusal store.Refusal) {
	letter := refusal.Item
	d.Log.Error("a message was refused", "to", letter.To, "reason", refusal.Reason)
	store.Refusals.Append(tx, "", refusal)
	tx.TidyLater()
	// A card has its menu's name. Whoever waits for one that went to another chat cannot see that it failed.
	if menu, isCard := store.Menus.Get(tx, letter.Name); isCard && !menu.Used && letter.To != menu.At {
		tx.Post(menu.Conversation, store.Event{Kind: store.EventUndelivered, At: letter.To, Wait: letter.Name})
	}
	switch {
	case refusal.Gone:
		for _, tell := range d.OnGone {
			tell(tx, refusal)
		}
	case letter.Name != noticeName && letter.Message.Edit == "":
		notice := locales.New("delivery.refused")
		if files := letter.Message.Files; letter.Apart && letter.Part == 0 && len(files) == 1 {
			notice = locales.New("transit.file_refused").Code("Name", files[0].Name)
		}
		notice = notice.With("Reason", chat.Clip(refusal.Reason, 300))
		tx.SendNamed(letter.To, noticeName, chat.Outgoing{Text: notice.Markdown(store.Settings.Get(tx).Language)})
	}
}
