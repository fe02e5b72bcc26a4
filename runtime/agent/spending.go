package agent

import (
	"context"
	"slices"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/money"
	"remora/store"
)

// capReached ends a run that may spend no more.
type capReached struct {
	scope money.Scope
	// owners are asked in private, when the run is not an owner's own.
	owners []chat.User
}

func (c *capReached) Error() string { return c.scope.Notice().Error() }

func (th *thinker) checkCaps(ctx context.Context) error {
	scope, err := th.turn.Money.Reached(ctx, th.env.Chat, &th.env.Run)
	if scope == "" || err != nil {
		return err
	}
	capped := &capReached{scope: scope}
	if th.env.Run.Starter.Role != chat.Owner {
		if capped.owners, err = th.turn.approvers(ctx, th.env.At.Platform); err != nil {
			return err
		}
	}
	return capped
}

func (t *turn) spend(tx *store.Tx, usage transcript.Usage) { money.Record(tx, t.conv.Run, usage) }

// stopAtCap ends the run with a button for an owner. A sub-agent just ends: its parent meets the same cap next.
func (t *turn) stopAtCap(tx *store.Tx, capped *capReached) {
	run, lang := t.conv.Run, t.settings.Language
	t.sendProducts(tx)
	if speaks(run) {
		menu := store.Menu{Conversation: t.name, At: t.conv.At, Once: true, ShownIn: []chat.ID{t.chat}}
		owners, text := capped.owners, capped.scope.Notice().Markdown(lang)
		// Owners hear of a daily cap once a day, however many messages then meet it.
		if capped.scope.Daily() && !money.FirstAtCap(tx, run.Starter, capped.scope) {
			owners = nil
		}
		places, headed := t.forOwners(owners, &menu, text)
		option := store.Option{Label: locales.New("money.raise").Plain(lang), Choice: money.RaiseChoice(capped.scope, t.conv.At, run)}
		buttons := tx.Offer(chat.NewToken(), menu, []store.Option{option})
		tx.Send(t.conv.At, chat.Outgoing{Text: text, Buttons: buttons})
		for _, at := range slices.DeleteFunc(places, func(at chat.Address) bool { return at == t.conv.At }) {
			tx.Send(at, chat.Outgoing{Text: headed, Buttons: buttons})
		}
	}
	t.end(tx, t.reason(capped.scope.Notice()), true)
}
