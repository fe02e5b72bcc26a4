package billing

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"remora/internal/chat"
	"remora/internal/pricing"
	"remora/locales"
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
	spent, _ := store.Spending.Get(tx, accountKey(today(), account))
	return slices.Contains(spent.Met, c.noticeKey())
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
func ToldInChat(tx *store.Tx, person chat.UserID) bool {
	spent, _ := store.Spending.Get(tx, accountKey(today(), person))
	return len(spent.Met) > 0
}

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
			c.sendAlert(tx, at, cmp.Or(languages[i], store.Settings.Get(tx).Language))
		}
	})
	if err != nil {
		return err
	}
	return a.Store.Write(ctx, store.Global, func(tx *store.Tx) { c.markAnnounced(tx, c.account) })
}

func (c *Capped) sendAlert(tx *store.Tx, at chat.Address, lang string) {
	settings, starter := store.Settings.Get(tx), c.Starter()
	text := c.Text(chat.Owner, lang)
	if starter.Role != chat.Owner {
		heading := locales.New("card.asked_privately")
		if settings.Group {
			heading = locales.New("card.asked_by")
		}
		heading = heading.With("Name", cmp.Or(starter.Name, string(starter.ID))).With("Chat", cmp.Or(settings.Title, string(tx.Chat())))
		text = chat.RevealInWords(heading.Markdown(lang)) + "\n\n" + text
	}
	tx.Send(at, chat.Outgoing{Text: text, Buttons: c.Offer(tx, at, lang)})
}
