package agent

import (
	"cmp"
	"context"
	"html"
	"slices"
	"strings"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/attachments"
	"remora/runtime/gate"
	"remora/store"
	"remora/tools"
)

const (
	// A preview past either bound, once escaped, is cut on the card and attached whole.
	previewBytes = 1500
	previewLines = 30
)

// ask saves a call as waiting for approval and shows its card. With again, an
// earlier approval no longer holds.
func (t *turn) ask(ctx context.Context, env tools.Env, call *store.Call, v gate.Verdict, again bool) error {
	wait := &store.Wait{Token: chat.NewToken(), Since: time.Now(), Until: time.Now().Add(store.MenuLife)}
	menu, places := t.waitMenu(wait), []chat.Address{t.conv.At}
	// An outside caller's run ends with its one call, so there is no task to allow it for.
	v.AlwaysAsks = v.AlwaysAsks || env.Run.Direct && env.Run.Terms.Origin == store.FromAPI
	card, whole := t.approvalCard(*call, v, again)
	var awaited locales.Text
	if v.Outcome == approvals.AskOwner {
		owners, err := t.approvers(ctx, t.conv.At.Platform)
		if err != nil {
			return err
		}
		if len(owners) == 0 {
			return t.admit(ctx, env, call, gate.Verdict{Outcome: approvals.Refuse, Err: errNoOwner})
		}
		menu.User = ""
		places, card.Text = t.forOwners(owners, &menu, card.Text)
		var names []string
		for _, owner := range owners {
			names = append(names, cmp.Or(owner.Name, string(owner.ID)))
		}
		awaited = locales.New("card.awaiting_owner").Code("Tool", v.Tool.Name).With("Owners", strings.Join(names, ", "))
	} else if caller := env.Run.Terms.Caller; caller != "" {
		card.Text = t.headed(locales.New("mcp.caller").With("Name", caller), card.Text)
	}
	// Delivery removes each file that it has sent, so every place gets its own.
	attached := make([][]chat.File, len(places))
	for i := 0; i < len(places) && whole != ""; i++ {
		file, err := attachments.Spool(env.Workspace, v.Tool.Name+".txt", strings.NewReader(whole))
		if err != nil {
			return err
		}
		attached[i] = []chat.File{file}
	}
	return t.save(ctx, func(tx *store.Tx) {
		call.State, call.Wait, call.ApprovedBy, call.Parallel = store.CallAsking, wait, "", false
		call.Grant = slices.Concat(v.Grant.Needs, v.Grant.Also)
		t.showStep(call, chat.StepWaiting, "")
		t.sendProducts(tx)
		buttons := tx.Offer(wait.Token, menu, t.approvalOptions(v)...)
		for i, at := range places {
			if attached[i] != nil {
				tx.Send(at, chat.Outgoing{Files: attached[i]})
			}
			card.At = at
			t.openCard(tx, wait, card, buttons)
		}
		if !awaited.IsZero() {
			t.openCard(tx, wait, store.Card{At: t.conv.At, Text: awaited.Markdown(t.settings.Language)}, nil)
		}
	})
}

func (t *turn) approvalOptions(v gate.Verdict) [][]store.Option {
	rows := [][]store.Option{{
		t.option("button.approve", store.ActionAnswer, approve, chat.Positive),
		t.option("button.deny", store.ActionAnswer, deny, chat.Danger),
	}}
	if !v.AlwaysAsks {
		rows = append(rows, []store.Option{t.option("button.allow", store.ActionAnswer, allow, "")})
	}
	return rows
}

// approvalCard draws a card from the saved call. If the preview had to be cut, it also returns the whole.
func (t *turn) approvalCard(call store.Call, v gate.Verdict, again bool) (card store.Card, whole string) {
	lang, shown := t.settings.Language, v.Card(call.Call)
	var blocks []string
	add := func(line locales.Text) { blocks = append(blocks, line.Revealed().Markdown(lang)) }
	if again {
		add(locales.New("card.changed"))
	}
	add(locales.New("card.heading").Nest("Title", shown.Title))
	masked := t.Gate.Mask(t.chat, shown.Preview)
	if preview := chat.Reveal(masked); preview != "" {
		fitted := fitPreview(preview)
		blocks = append(blocks, chat.Fence(shown.Language, fitted))
		if fitted != preview {
			whole = preview
			add(locales.New("card.cut"))
		}
	}
	// Otherwise a member could hide part of a command from the owner by saving it as a secret.
	if masked != shown.Preview {
		add(locales.New("card.warning").Nest("Warning", locales.New("secret.hidden_on_card")))
	}
	add(shown.Risk)
	for _, warning := range v.Warnings {
		add(locales.New("card.warning").Nest("Warning", warning))
	}
	if !v.AlwaysAsks {
		card.Scope = "\n\n" + locales.New("card.scope").Nest("Scope", v.Grant.Scope).Revealed().Markdown(lang)
	}
	card.Text = strings.Join(blocks, "\n\n")
	return card, whole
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
