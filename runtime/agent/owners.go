package agent

import (
	"cmp"
	"context"
	"slices"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// approvers returns the owners on a platform or, if it has none, all who can be reached.
func (a *Agent) approvers(ctx context.Context, platform string) ([]chat.User, error) {
	owners, err := a.Access.AllOwners(ctx)
	owners = slices.DeleteFunc(owners, func(u chat.User) bool { return a.Outbox.Adapters[u.ID.Platform()] == nil })
	near := slices.DeleteFunc(slices.Clone(owners), func(u chat.User) bool { return u.ID.Platform() != platform })
	if len(near) > 0 {
		owners = near
	}
	return owners, err
}

// forOwners lets a menu be pressed in the owners' private chats. It returns those, and the text headed by who asks.
func (t *turn) forOwners(owners []chat.User, menu *store.Menu, text string) (places []chat.Address, headed string) {
	for _, owner := range owners {
		at := t.Outbox.Adapters[owner.ID.Platform()].Direct(owner.ID)
		places, menu.ShownIn = append(places, at), append(menu.ShownIn, at.Mint())
	}
	return places, t.headed(t.askedBy(), text)
}

// askedBy heads a card that an owner gets about another chat.
func (t *turn) askedBy() locales.Text {
	run := t.conv.Run
	heading := locales.New("card.asked_by")
	if run.Terms.Caller != "" {
		// Such a run's starter has the program's name, and the id of the person it acts for.
		heading = locales.New("mcp.caller_for").Code("Person", string(run.Starter.ID))
	} else if !t.settings.Group {
		heading = locales.New("card.asked_privately")
	}
	return heading.With("Name", cmp.Or(run.Terms.Caller, run.Starter.Name, string(run.Starter.ID))).With("Chat", cmp.Or(t.settings.Title, string(t.chat)))
}

func (t *turn) headed(heading locales.Text, text string) string {
	return chat.RevealInWords(heading.Markdown(t.settings.Language)) + "\n\n" + text
}

// heedUndelivered notes that an owner's chat refused a card, and gives the call up if that was the last.
func (t *turn) heedUndelivered(tx *store.Tx, event store.Event) {
	run := t.conv.Run
	if run == nil || run.Stopping {
		return
	}
	i := slices.IndexFunc(run.Calls, func(c store.Call) bool { return c.State == store.CallAsking && c.Wait.Token == event.Wait })
	if i < 0 {
		return
	}
	call := &run.Calls[i]
	call.Wait.Cards = slices.DeleteFunc(call.Wait.Cards, func(card store.Card) bool { return card.At == event.At })
	if !slices.ContainsFunc(call.Wait.Cards, func(card store.Card) bool { return card.At != t.conv.At }) {
		t.closeCards(tx, call.Wait, errNoOwner)
		t.finishCall(tx, call, chat.StepDenied, errNoOwner.Error()+" Do not try it another way.")
	}
}

var errNoOwner = locales.New("card.no_owner")
