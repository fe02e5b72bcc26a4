package present

import (
	"html"
	"strings"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/attachments"
	"remora/store"
	"remora/tools"
)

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
		card.Text = p.heading(locales.New("mcp.caller").With("Name", caller)) + card.Text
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
