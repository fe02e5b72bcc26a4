package present

import (
	"slices"
	"strconv"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

func (e OutageLasts) show(p *Presenter) {
	run := p.conv.Run
	text := p.markdown(locales.New("outage." + string(e.Failure.Fault)))
	if e.Failure.RetryAfter >= 2*time.Minute {
		text = p.markdown(locales.New("outage.long_wait").With("Minutes", minutes(e.Failure.RetryAfter)))
	}
	menu := p.menu(run)
	if !run.Speaks() {
		menu.Conversation = p.conv.At.Conversation()
	}
	buttons := p.tx.Offer(chat.NewToken(), menu, []store.Option{p.button("button.stop", store.ActionStop, run.Root(), chat.Danger)})
	if offer := run.Outage.Offer; offer != nil {
		menu.Once, menu.ShownIn = true, []chat.ID{p.tx.Chat()}
		places := forOwners(&menu, e.Owners)
		question := p.markdown(locales.New("outage.offer").Code("Model", e.Hosted))
		allow := p.tx.Offer(offer.Token, menu, []store.Option{p.button("outage.use_hosted", store.ActionAnswer, Approve, "")})
		if run.Starter.Role == chat.Owner {
			text += "\n\n" + question
			buttons = slices.Concat(allow, buttons)
		} else {
			for _, at := range places {
				p.openCard(offer, store.Card{At: at, Text: p.askedBy() + question}, allow)
			}
		}
	}
	p.drawOutage(chat.Outgoing{Text: text, Buttons: buttons})
}

func (OutageOver) show(p *Presenter) { p.closeOutage("outage.over") }

// closeOutage takes the buttons off the notice, if there was one, and says how the wait ended.
func (p *Presenter) closeOutage(status string) {
	wait := p.conv.Run.Outage
	if wait == nil {
		return
	}
	if wait.Offer != nil {
		p.Show(WaitEnded{Wait: wait.Offer, How: offerClosed})
	}
	if wait.Told {
		p.drawOutage(chat.Outgoing{Text: p.markdown(locales.New(status))})
	}
}

// drawOutage shows the one notice that a request and its sub-agents share.
// Background work and programs get none, since nobody waits for them in the chat.
func (p *Presenter) drawOutage(msg chat.Outgoing) {
	if run := p.conv.Run; run.Speaks() || run.Terms.Origin == store.FromParent && run.Job() == nil && run.Terms.Caller == "" {
		p.tx.Show(p.conv.At, "outage-"+run.Root(), msg)
	}
}

func minutes(d time.Duration) string { return strconv.Itoa(int(d.Round(time.Minute).Minutes())) }
