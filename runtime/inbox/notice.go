package inbox

import (
	"context"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// A message that has to wait, for its files or for an outage to end, gets a notice with a Stop button.
// The notice is a panel, which makes no sound. It is named after its arrival's store.FetchKey.

func fetchNotice(key string) string { return "fetch-" + key }
func retryNotice(key string) string { return "retry-" + key }

func showNotice(tx *store.Tx, name, key string, msg chat.Incoming, text locales.Text) {
	conv, _ := store.ParseFetchKey(key)
	stop := store.Option{Label: locales.New("button.stop").Plain(language(tx)), Style: chat.Danger, Choice: store.Choice{Action: store.ActionStopFetch, Arg: key}}
	notice := sentence(tx, text)
	notice.Buttons = tx.Offer(chat.NewToken(), store.Menu{Conversation: conv, At: msg.At, User: msg.From.ID, Once: true}, []store.Option{stop})
	tx.Show(msg.At, name, notice)
}

// endNotice takes the button off a notice, if there is one, and says how the wait ended.
func endNotice(tx *store.Tx, name, status string) {
	if panel, _ := store.Panels.Get(tx, name); panel.Message.Buttons != nil {
		tx.Show(panel.To, name, sentence(tx, locales.New(status)))
	}
}

// stopWaiting handles the button. The message is dropped, and those that waited behind it go on.
func stopWaiting(_ context.Context, t *Turn) error {
	conv, seq := store.ParseFetchKey(t.Choice.Arg)
	t.Then(func(tx *store.Tx) {
		queue := store.Arrivals.After(tx, conv, seq-1, 0)
		if len(queue) == 0 || queue[0].Seq != seq {
			return
		}
		group, _ := firstGroup(queue)
		for _, entry := range group {
			tx.Withdraw(conv, entry)
		}
	})
	return nil
}
