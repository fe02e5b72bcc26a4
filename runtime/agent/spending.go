package agent

import (
	"context"
	"errors"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/runtime/billing"
	"remora/runtime/model"
	"remora/store"
)

// metered makes a request to the router, with each attempt checked against the caps and paid for.
func (th *thinker) metered(ctx context.Context, req model.Request, preview func(string)) (model.Reply, error) {
	tab := th.turn.Billing.StepTab(th.env.Chat, th.env.At, &th.env.Run)
	tab.Spent = th.spent
	defer func() { th.spent = tab.Spent }()
	wanted := th.turn.Models.Wanted(req.Model)
	meter := func(ctx context.Context, req model.Request, attempt func() (model.Reply, error)) (model.Reply, error) {
		// The history was fitted to the wanted model, and a smaller one's server may cut it silently.
		if window := th.turn.windowOf(req.Model); window < th.turn.windowOf(wanted) && (model.Request{Messages: req.Messages}).Tokens() > window {
			return model.Reply{}, &model.Error{Fault: model.Overflow, Detail: "the history is larger than the window of " + req.Model}
		}
		return tab.Meter(ctx, req, attempt)
	}
	return th.turn.Models.Stream(model.WithMeter(ctx, meter), req, preview)
}

func isCapped(err error) bool {
	_, capped := errors.AsType[*billing.Capped](err)
	return capped
}

// OwnersChats returns the private chats of the owners who answer for a platform.
func (a *Agent) OwnersChats(ctx context.Context, platform string) (places []chat.Address, err error) {
	owners, err := a.approvers(ctx, platform)
	for _, owner := range owners {
		places = append(places, a.Outbox.Adapters[owner.ID.Platform()].Direct(owner.ID))
	}
	return places, err
}

func (t *turn) spend(tx *store.Tx, usage transcript.Usage) { billing.Record(tx, t.conv.Run, usage) }

// stopAtCap ends the run with a button for an owner. A sub-agent just reports how far it came: its parent meets the same cap next.
func (t *turn) stopAtCap(tx *store.Tx, capped *billing.Capped) {
	run, report := t.conv.Run, t.reason(capped.Notice())
	t.sendProducts(tx)
	if speaks(run) && (!run.Terms.Recurring || capped.FirstInChat(tx)) {
		t.send(tx, chat.Outgoing{Text: capped.Text(capped.Starter().Role, t.settings.Language), Buttons: capped.Offer(tx, t.conv.At, t.settings.Language)})
	}
	if parent := run.Terms.Parent; parent != nil && parent.Wait != "" {
		report += workSoFar(tx, t.name)
	}
	t.end(tx, report, true)
}

// workSoFar stands for the report of a sub-agent that was cut short.
func workSoFar(tx *store.Tx, child chat.ConversationID) string {
	return "\nIts files are kept. What it had done:\n" + digest(store.History.Newest(tx, child, keptMessages), 4000, true)
}
