package gate

import (
	"bytes"
	"encoding/json"

	"remora/internal/transcript"
	"remora/locales"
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
