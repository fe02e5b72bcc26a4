package present

import (
	"html"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/attachments"
	"remora/runtime/gate"
	"remora/store"
	"remora/tools"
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
		return p.markdown(locales.New("background.heading").With("Title", job.Label)) + "\n\n" + text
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

func (p *Presenter) askedBy() string {
	return gate.AskedBy(p.tx, p.conv.Run.Starter, p.conv.Run.Terms.Caller, p.settings.Language)
}

// The answers that an approval card's buttons give.
const (
	Approve = "approve"
	Allow   = "allow"
	Deny    = "deny"
)

const (
	// A preview past either bound, once escaped, is cut on the card and attached whole.
	previewBytes = 1500
	previewLines = 30
)

// Prepare does what a transaction cannot: it writes a preview that will not fit the card to a file.
// The outbox removes each file that it has sent, so each of the card's places gets its own.
func (e *ApprovalNeeded) Prepare(env *tools.Env, mask Mask) error {
	e.masked = mask(env.Chat, e.Verdict.Card(e.Call.Call).Preview)
	preview := chat.Reveal(e.masked)
	if fitPreview(preview) == preview {
		return nil
	}
	for range max(len(e.Owners), 1) {
		file, err := attachments.Spool(env.Workspace, e.Verdict.Tool.Name+".txt", strings.NewReader(preview))
		if err != nil {
			return err
		}
		e.files = append(e.files, file)
	}
	return nil
}

func (e *ApprovalNeeded) show(p *Presenter) {
	wait, card := e.Call.Wait, e.card(p)
	menu, places := p.waitMenu(wait), []chat.Address{p.conv.At}
	if len(e.Owners) > 0 {
		places = forOwners(&menu, e.Owners)
		card.Text = p.askedBy() + card.Text
	} else if caller := p.conv.Run.Terms.Caller; caller != "" {
		card.Text = chat.RevealInWords(p.markdown(locales.New("mcp.caller").With("Name", caller))) + "\n\n" + card.Text
	}
	rows := [][]store.Option{{
		p.button("button.approve", store.ActionAnswer, Approve, chat.Positive),
		p.button("button.deny", store.ActionAnswer, Deny, chat.Danger),
	}}
	if !e.Verdict.AlwaysAsks {
		rows = append(rows, []store.Option{p.button("button.allow", store.ActionAnswer, Allow, "")})
	}
	p.setStep(e.Call, chat.StepWaiting, "", 0)
	p.sendFiles()
	buttons := p.tx.Offer(wait.Token, menu, rows...)
	for i, at := range places {
		if e.files != nil {
			p.tx.Send(at, chat.Outgoing{Files: e.files[i : i+1]})
		}
		card.At = at
		p.openCard(wait, card, buttons)
	}
	if len(e.Owners) > 0 {
		var names []string
		for _, owner := range e.Owners {
			names = append(names, owner.Name)
		}
		awaited := locales.New("card.awaiting_owner").Code("Tool", e.Verdict.Tool.Name).With("Owners", strings.Join(names, ", "))
		p.openCard(wait, store.Card{At: p.conv.At, Text: p.markdown(awaited)}, nil)
	}
}

// card is drawn from the saved call, so that what is approved is what runs.
func (e *ApprovalNeeded) card(p *Presenter) (card store.Card) {
	shown := e.Verdict.Card(e.Call.Call)
	var blocks []string
	add := func(line locales.Text) { blocks = append(blocks, p.markdown(line.Revealed())) }
	if e.Again {
		add(locales.New("card.changed"))
	}
	add(locales.New("card.heading").Nest("Title", shown.Title))
	if preview := chat.Reveal(e.masked); preview != "" {
		fitted := fitPreview(preview)
		blocks = append(blocks, chat.Fence(shown.Language, fitted))
		if fitted != preview {
			add(locales.New("card.cut"))
		}
	}
	// Otherwise a member could hide part of a command from the owner by saving it as a secret.
	if e.masked != shown.Preview {
		add(locales.New("card.warning").Nest("Warning", locales.New("secret.hidden_on_card")))
	}
	add(shown.Risk)
	for _, warning := range e.Verdict.Warnings {
		add(locales.New("card.warning").Nest("Warning", warning))
	}
	if !e.Verdict.AlwaysAsks {
		card.Scope = "\n\n" + p.markdown(locales.New("card.scope").Nest("Scope", e.Verdict.Grant.Scope).Revealed())
	}
	card.Text = strings.Join(blocks, "\n\n")
	return card
}

func fitPreview(preview string) string {
	size, lines := 0, 0
	for i, r := range preview {
		if r == '\n' {
			lines++
		}
		size += len(html.EscapeString(string(r)))
		if size > previewBytes || lines > previewLines {
			return preview[:i] + "…"
		}
	}
	return preview
}
