package gate

import (
	"bytes"
	"cmp"
	"encoding/json"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
)

// Card is what a person is shown before approving a call.
type Card struct {
	Title, Risk       locales.Text
	Preview, Language string
}

// Card falls back to the call's own arguments, for a tool that describes nothing.
func (v Verdict) Card(call transcript.Call) Card {
	card := Card{Title: v.Title, Risk: locales.New("risk." + v.Risk.String()), Preview: v.Preview, Language: v.PreviewLanguage}
	if card.Title.IsZero() {
		card.Title = locales.New("card.title").Code("Tool", v.Tool.Name)
		if card.Preview == "" {
			var args bytes.Buffer
			_ = json.Indent(&args, []byte(call.Args), "", " ")
			card.Preview, card.Language = args.String(), "json"
		}
	}
	if !v.Reason.IsZero() {
		card.Risk = locales.New("card.reason").Nest("Risk", card.Risk).Nest("Reason", v.Reason)
	}
	return card
}

// AskedBy heads a card that an owner gets about the transaction's chat. Caller names the program that asks, if one does.
func AskedBy(tx *store.Tx, starter chat.User, caller, lang string) string {
	settings, heading := store.Settings.Get(tx), locales.New("card.asked_by")
	if caller != "" {
		// Such a run's starter has the program's name, and the id of the person it acts for.
		heading = locales.New("mcp.caller_for").Code("Person", string(starter.ID))
	} else if !settings.Group {
		heading = locales.New("card.asked_privately")
	}
	heading = heading.With("Name", cmp.Or(caller, starter.Name, string(starter.ID))).With("Chat", cmp.Or(settings.Title, string(tx.Chat())))
	return chat.RevealInWords(heading.Markdown(lang)) + "\n\n"
}
