package console

import (
	"net/http"
	"slices"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/internal/transcript"
	"remora/store"
)

// turnReach is how many messages are shown on each side of the one asked for.
const turnReach = 80

// historyView leaves out the provider's own data.
type historyView struct {
	Seq     uint64              `json:"seq"`
	Role    transcript.Role     `json:"role"`
	Model   string              `json:"model,omitempty"`
	Text    string              `json:"text,omitempty"`
	HTML    string              `json:"html,omitempty"`
	Calls   []transcript.Call   `json:"calls,omitempty"`
	Results []transcript.Result `json:"results,omitempty"`
}

// turn returns the history around the entry "turn": from the request before it up to the next.
func (v activityView) turn(r *http.Request) ([]historyView, error) {
	conversation, seq := chat.ConversationID(r.FormValue("conversation")), parseRef(r.FormValue("turn"))
	var entries []store.Entry[transcript.Message]
	err := v.store.Read(r.Context(), chat.ID(r.FormValue("chat")), func(tx *store.Tx) {
		entries = store.History.After(tx, conversation, seq-min(seq, turnReach), 2*turnReach)
	})
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(entries, func(e store.Entry[transcript.Message]) bool { return e.Seq == seq }) {
		return nil, errGone
	}
	var views []historyView
	mask := v.vault.For(chat.ID(r.FormValue("chat")))
	for _, e := range entries {
		if e.Value.Role == transcript.User {
			if e.Seq > seq {
				break
			}
			views = nil
		}
		views = append(views, presentHistory(e.Seq, e.Value, mask))
	}
	return views, nil
}

func presentHistory(seq uint64, msg transcript.Message, mask secrets.Masker) historyView {
	view := historyView{Seq: seq, Role: msg.Role, Model: msg.Model, Calls: msg.Calls, Results: msg.Results}
	if msg.Role == transcript.Assistant {
		view.HTML = render(mask.Text(msg.Text()))
	} else {
		view.Text = mask.Text(msg.Text())
	}
	for i := range view.Calls {
		view.Calls[i].Args = chat.Reveal(mask.JSON(view.Calls[i].Args))
	}
	for i := range view.Results {
		view.Results[i].Text = chat.Reveal(mask.Text(view.Results[i].Text))
	}
	return view
}
