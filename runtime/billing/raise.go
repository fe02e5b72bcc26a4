package billing

import (
	"context"
	"encoding/json"
	"slices"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const raiseAction = "raise_cap"

// raiseRequest is the argument of the button that raises a cap.
type raiseRequest struct {
	Scope   Scope        `json:"scope"`
	At      chat.Address `json:"at"`
	Starter chat.User    `json:"starter"`
	Terms   store.Terms  `json:"terms"`
	// Raises is how often the cap had been raised, and Price what did not fit it.
	Raises int     `json:"raises,omitempty"`
	Price  float64 `json:"price,omitempty"`
	// Ended means that there is no request for the model to go on with.
	Ended bool `json:"ended,omitempty"`
}

// Offer returns the button with which an owner raises the cap, for a message to a place. A private chat of someone else's gets none.
func (c *Capped) Offer(tx *store.Tx, place chat.Address, lang string) [][]chat.Button {
	if place == c.tab.at && c.Starter().Role != chat.Owner && !store.Settings.Get(tx).Group {
		return nil
	}
	at, label := c.tab.at, locales.New("spending.raise")
	r := raiseRequest{Scope: c.scope, At: at, Starter: c.Starter(), Raises: c.spent.Raises, Price: c.price, Ended: true}
	conv, _ := store.Conversations.Get(tx, at.Conversation())
	if root := conv.Run; root != nil && root.ID == c.tab.run.Account() && !root.Direct && root.Terms.Origin != store.FromAPI {
		r.Terms, r.Ended, label = root.Terms, false, locales.New("money.raise")
	} else if c.scope == runScope {
		return nil
	}
	menu := store.Menu{Conversation: at.Conversation(), At: at, Once: true, ShownIn: []chat.ID{tx.Chat(), place.InitialID()}}
	arg, _ := json.Marshal(r) // plain data
	option := store.Option{Label: label.Plain(lang), Choice: store.Choice{Action: raiseAction, Arg: string(arg)}}
	return tx.Offer(chat.NewToken(), menu, []store.Option{option})
}

// raiseCap allows a daily cap once more, or as often as the refused call needs; a run's cap starts afresh with the new run.
func (a *Accounts) raiseCap(ctx context.Context, t *inbox.Turn) error {
	var r raiseRequest
	if err := json.Unmarshal([]byte(t.Choice.Arg), &r); err != nil {
		return err
	}
	limits := slices.DeleteFunc(a.Caps.daily(r.Starter), func(l limit) bool { return l.scope != r.Scope })
	err := a.Store.Write(ctx, store.Global, func(tx *store.Tx) {
		readSpent(tx, limits)
		for _, l := range limits {
			// A repeat after a crash raises no further, and yesterday's button does not raise an untouched cap.
			if l.spent.Raises == r.Raises && !l.spent.Usage.Empty() {
				l.spent.Raises++
			}
			for l.refuses(r.Price, false) {
				l.spent.Raises++
			}
			editAccount(tx, today(), l.account, func(spent *store.Spent) { spent.Raises = l.spent.Raises })
		}
	})
	t.Show(locales.New("money.raised").With("Name", t.From.Name).Markdown(t.Language()))
	t.Then(func(tx *store.Tx) {
		if !r.Ended {
			request := &store.Request{Parts: []transcript.Part{{Text: "Continue."}}, Terms: r.Terms}
			tx.Post(t.Conversation, store.Event{Kind: store.EventRequest, At: r.At, From: r.Starter, Request: request})
		} else if t.At != r.At {
			tx.Send(r.At, chat.Outgoing{Text: locales.New("spending.try_again").Markdown(t.Language())})
		}
	})
	return err
}
