package billing

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"remora/internal/chat"
	"remora/internal/pricing"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/gate"
	"remora/runtime/inbox"
	"remora/store"
)

// Capped is a cap's refusal of a call. It wraps the sentence for whoever made the call.
type Capped struct {
	limit
	// price is zero unless it was known beforehand.
	price float64
	tab   *Tab
}

func (c *Capped) Error() string { return c.Notice().Error() }

func (c *Capped) Unwrap() error { return c.Notice() }

// Notice says which cap was met.
func (c *Capped) Notice() locales.Text {
	switch {
	case !c.refuses(0, false):
		return locales.New("spending.too_dear").With("Price", pricing.Format(c.price))
	case c.scope == guestsScope:
		return locales.New("spending.cap_guests")
	case c.scope == guestScope, c.scope == memberScope:
		return locales.New("money.cap_person")
	}
	return locales.New("money.cap_" + string(c.scope))
}

// Text is the notice in Markdown, and for an owner also the setting, at twice its present figure.
func (c *Capped) Text(reader chat.Role, lang string) string {
	if reader != chat.Owner {
		return c.Notice().Markdown(lang)
	}
	now, line := pricing.Format(c.Dollars), fmt.Sprintf("%s = { dollars = %s }", c.scope, strconv.FormatFloat(2*c.Dollars, 'f', -1, 64))
	if c.outOfTokens() {
		now, line = fmt.Sprint(c.Tokens), fmt.Sprintf("%s = { tokens = %d }", c.scope, 2*c.Tokens)
	}
	return c.Notice().Markdown(lang) + "\n\n" + locales.New("spending.how_to_raise").With("Limit", now).Code("Line", line).Markdown(lang)
}

// Starter is whose call it was, in the role that they had then.
func (c *Capped) Starter() chat.User { return c.tab.run.Starter }

// noticeKey is the same for every refusal that one notice covers.
func (c *Capped) noticeKey() string {
	switch run := c.tab.run; {
	case c.scope != runScope:
		return fmt.Sprint(c.scope, "/", c.spent.Raises)
	case run.Terms.Scheduled:
		return string(runScope)
	default:
		return string(runScope) + "/" + run.Account()
	}
}

func (c *Capped) wasAnnounced(tx *store.Tx, account chat.UserID) bool {
	return slices.Contains(spentToday(tx, account).Met, c.noticeKey())
}

func (c *Capped) markAnnounced(tx *store.Tx, account chat.UserID) {
	editAccount(tx, today(), account, func(spent *store.Spent) { spent.Met = append(spent.Met, c.noticeKey()) })
}

// FirstInChat notes that the starter's scheduled work has met the cap in a chat, and reports whether that is news.
func (c *Capped) FirstInChat(tx *store.Tx) bool {
	if c.wasAnnounced(tx, c.Starter().ID) {
		return false
	}
	c.markAnnounced(tx, c.Starter().ID)
	return true
}

// ToldInChat reports whether a person's scheduled work has met a cap in a chat today.
func ToldInChat(tx *store.Tx, person chat.UserID) bool { return len(spentToday(tx, person).Met) > 0 }

// Alert tells the owners if err is a cap's refusal: once a day for each cap, and again after it is raised.
func (a *Accounts) Alert(ctx context.Context, err error) {
	c, ok := errors.AsType[*Capped](err)
	if !ok || c.tab.at.Platform == "" {
		return
	}
	// An owner's own run ends with the same notice.
	if run := c.tab.run; c.tab.step && run.Starter.Role == chat.Owner && run.Job() == nil && run.Terms.Caller == "" {
		return
	}
	if err := a.alert(context.WithoutCancel(ctx), c); err != nil {
		a.Log.Error("the owners were not told of a cap", "error", err)
	}
}

// alert marks the notice as given last, so that a crash repeats the notice rather than loses it.
func (a *Accounts) alert(ctx context.Context, c *Capped) error {
	a.alerting.Lock()
	defer a.alerting.Unlock()
	var told bool
	err := a.Store.Read(ctx, store.Global, func(tx *store.Tx) { told = c.wasAnnounced(tx, c.account) })
	if told || err != nil {
		return err
	}
	places := []chat.Address{c.tab.at}
	if c.Starter().Role != chat.Owner {
		if places, err = a.Owners(ctx, c.tab.at.Platform); err != nil {
			return err
		}
	}
	languages := make([]string, len(places))
	for i, at := range places {
		// Without it, the owner reads the language of the chat that met the cap.
		_ = a.Store.Read(ctx, at.InitialID(), func(tx *store.Tx) { languages[i] = store.Settings.Get(tx).Language })
	}
	err = a.Store.Write(ctx, c.tab.chat, func(tx *store.Tx) {
		for i, at := range places {
			lang := cmp.Or(languages[i], store.Settings.Get(tx).Language)
			text := c.Text(chat.Owner, lang)
			if c.Starter().Role != chat.Owner {
				text = gate.AskedBy(tx, c.Starter(), "", lang) + text
			}
			tx.Send(at, chat.Outgoing{Text: text, Buttons: c.Offer(tx, at, lang)})
		}
	})
	if err != nil {
		return err
	}
	return a.Store.Write(ctx, store.Global, func(tx *store.Tx) { c.markAnnounced(tx, c.account) })
}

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
	at := c.tab.at
	label := locales.New("spending.raise")
	r := raiseRequest{Scope: c.scope, At: at, Starter: c.Starter(), Raises: c.spent.Raises, Price: c.price, Ended: true}
	conv, _ := store.Conversations.Get(tx, at.Conversation())
	if root := conv.Run; root != nil && root.ID == c.tab.run.Account() && !root.Direct && root.Terms.Origin != store.FromAPI {
		label = locales.New("money.raise")
		r.Terms, r.Ended = root.Terms, false
		// No schedule starts the run that goes on, so it says so whenever it meets a cap.
		r.Terms.Recurring = false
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
