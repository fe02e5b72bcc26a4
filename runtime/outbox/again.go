package outbox

import (
	"context"
	"strconv"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const (
	actionAgain = "send_again"
	// offerDelay lets the trouble pass, and a slow upload arrive, before the offer is made.
	offerDelay = 30 * time.Second
)

// offerAgain saves a part that may never have been shown, and leaves it to the person to ask for it.
func (s *Sender) offerAgain(tx *store.Tx, item store.OutboxItem) {
	s.log.Warn("a message was not confirmed, and is not sent again unasked", "to", item.To)
	if item.Name == noticeName {
		return
	}
	again := store.OutboxItem{To: item.To, Message: nextMessage(item), Name: item.Name, Part: item.Part, Only: true, Keep: true}
	again.Message.Draft = ""
	seq := store.Refusals.Append(tx, "", store.Refusal{At: time.Now(), Item: again, Reason: errUnconfirmed.Error()})
	tx.TidyLater()

	id, language := chat.NewToken(), store.Settings.Get(tx).Language
	menu := store.Menu{Conversation: item.To.Conversation(), At: item.To, ShownIn: []chat.ID{tx.Chat(), item.To.InitialID()}, Anyone: true, Once: true}
	button := store.Option{Label: locales.New("transit.again").Plain(language), Choice: store.Choice{Action: actionAgain, Arg: strconv.FormatUint(seq, 10)}}
	// As a panel it holds no reply up while it waits.
	name := "again-" + id
	tx.Show(item.To, name, chat.Outgoing{Text: locales.New("transit.unconfirmed").Markdown(language), Buttons: tx.Offer(id, menu, []store.Option{button})})
	panel, _ := store.Panels.Get(tx, name)
	panel.NotBefore = time.Now().Add(offerDelay)
	store.Panels.Put(tx, name, panel)
}

// Handlers returns the action of the button that sends an unconfirmed message again.
func Handlers() inbox.Handlers {
	return inbox.Handlers{Actions: map[string]inbox.Handler{actionAgain: sendAgain}}
}

func sendAgain(ctx context.Context, t *inbox.Turn) error {
	seq, _ := strconv.ParseUint(t.Choice.Arg, 10, 64)
	var saved store.Refusal
	var found bool
	if err := t.View(ctx, func(tx *store.Tx) { saved, found = store.Refusals.Get(tx, "", seq) }); err != nil {
		return err
	} else if !found {
		return locales.New("press.stale")
	}
	t.Show(locales.New("transit.sent_again").Markdown(t.Language()))
	t.Then(func(tx *store.Tx) { tx.Queue(saved.Item) })
	return nil
}
