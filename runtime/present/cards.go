package present

import (
	"cmp"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// Ending is how a wait for a person ended.
type Ending string

// The endings, each with the sentence that closes its cards.
const (
	Answered   Ending = "card.answered"
	Approved   Ending = "card.approved"
	Allowed    Ending = "card.allowed" // for the rest of the task
	Denied     Ending = "card.denied"
	Superseded Ending = "card.superseded" // by a message
	Expired    Ending = "card.expired"
	Abandoned  Ending = "card.stopped"
	NoOwner    Ending = "card.no_owner"
	// offerClosed ends the offer of a hosted model.
	offerClosed Ending = "outage.offer_closed"
)

func (e QuestionAsked) show(p *Presenter) {
	wait := e.Call.Wait
	p.setStep(e.Call, chat.StepWaiting, "", 0)
	p.sendFiles()
	var rows [][]store.Option
	for _, option := range e.Question.Options {
		rows = append(rows, []store.Option{{Label: chat.Clip(option, 60), Choice: store.Choice{Action: store.ActionAnswer, Arg: option}}})
	}
	p.openCard(wait, store.Card{At: p.conv.At, Text: e.Question.Text}, p.tx.Offer(wait.Token, p.waitMenu(wait), rows...))
}

func (e WaitEnded) show(p *Presenter) {
	status := p.markdown(locales.New(string(e.How)).With("Name", e.By).With("Answer", chat.Clip(e.Answer, 200)))
	p.tx.UseUpMenu(e.Wait.Token)
	for _, card := range e.Wait.Cards {
		if e.How == Allowed {
			card.Text += card.Scope
		}
		p.tx.SendNamed(card.At, e.Wait.Token, chat.Outgoing{Text: card.Text + "\n\n" + status})
	}
	e.Wait.Cards = nil
}

func (p *Presenter) waitMenu(wait *store.Wait) store.Menu {
	menu := p.menu(p.conv.Run)
	menu.Once, menu.Expires = true, wait.Until
	return menu
}

func (p *Presenter) openCard(wait *store.Wait, card store.Card, buttons [][]chat.Button) {
	card.Text = p.Sign(card.Text)
	wait.Cards = append(wait.Cards, card)
	p.tx.SendNamed(card.At, wait.Token, chat.Outgoing{Text: card.Text + card.Scope, Buttons: buttons})
}

// Sign says on a card which background work asks, since no step card stands above it.
func (p *Presenter) Sign(text string) string {
	if job := p.conv.Run.Job(); job != nil {
		return p.markdown(locales.New("workflow.background").With("Title", job.Label)) + "\n\n" + text
	}
	return text
}

// forOwners keeps a menu for the owners, who may press it in their private chats, and returns those.
func forOwners(menu *store.Menu, owners []Owner) (places []chat.Address) {
	menu.User = ""
	for _, owner := range owners {
		places = append(places, owner.At)
		menu.ShownIn = append(menu.ShownIn, owner.At.InitialID())
	}
	return places
}

// askedBy heads a card that an owner gets about another chat.
func (p *Presenter) askedBy() string {
	run := p.conv.Run
	heading := locales.New("card.asked_by")
	if run.Terms.Caller != "" {
		// Such a run's starter has the program's name, and the id of the person it acts for.
		heading = locales.New("mcp.caller_for").Code("Person", string(run.Starter.ID))
	} else if !p.settings.Group {
		heading = locales.New("card.asked_privately")
	}
	name := cmp.Or(run.Terms.Caller, run.Starter.Name, string(run.Starter.ID))
	return p.heading(heading.With("Name", name).With("Chat", cmp.Or(p.settings.Title, string(p.tx.Chat()))))
}

func (p *Presenter) heading(text locales.Text) string {
	return chat.RevealInWords(p.markdown(text)) + "\n\n"
}
