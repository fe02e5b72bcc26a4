package slacktest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode/utf8"
)

// triggerLife is how long after a command or a press a modal may be opened.
const triggerLife = 3 * time.Second

type trigger struct {
	user   string
	issued time.Time
	used   bool
}

func (u *User) trigger() string {
	id := u.workspace.id("1000.2000.")
	u.workspace.triggers[id] = &trigger{user: u.ID, issued: time.Now()}
	return id
}

// readJSON puts the fields of a JSON request among its form's.
func readJSON(r *http.Request) {
	var fields map[string]json.RawMessage
	if !strings.HasPrefix(r.Header.Get("Content-Type"), "application/json") || json.NewDecoder(r.Body).Decode(&fields) != nil {
		return
	}
	for name, raw := range fields {
		text := string(raw)
		_ = json.Unmarshal(raw, &text)
		r.Form.Set(name, text)
	}
}

// Modal is a form that is open on someone's screen.
type Modal struct {
	Title  string
	Inputs []Input

	id, callback, metadata string
}

// Input is a text box of a Modal.
type Input struct {
	Label    string
	Longest  int
	Optional bool

	block, action string
}

type modalView struct {
	Type                 string
	Title, Submit, Close json.RawMessage
	Callback             string `json:"callback_id"`
	Metadata             string `json:"private_metadata"`
	Blocks               []struct {
		Type        string
		ID          string `json:"block_id"`
		Label, Hint json.RawMessage
		Optional    bool
		Element     struct {
			Type    string
			Action  string `json:"action_id"`
			Longest int    `json:"max_length"`
			Focus   bool   `json:"focus_on_load"`
		}
	}
}

func (w *workspace) openView(p url.Values) object {
	modal, faults := readModal(p.Get("view"))
	switch t := w.triggers[p.Get("trigger_id")]; {
	case len(faults) > 0:
		return w.mistake("invalid_arguments", "%v", faults)
	case t == nil:
		return w.mistake("invalid_trigger_id", "%q", p.Get("trigger_id"))
	case t.used:
		return refusal("exchanged_trigger_id")
	case time.Since(t.issued) > triggerLife:
		return refusal("expired_trigger_id")
	default:
		modal.id = w.id("V")
		t.used, w.users[t.user].modal = true, &modal
		return object{"view": object{"id": modal.id, "type": "modal"}}
	}
}

func readModal(raw string) (modal Modal, faults []string) {
	var wire modalView
	var v view
	v.require(json.Unmarshal([]byte(raw), &wire) == nil && wire.Type == "modal" && len(raw) <= 250_000, "not a modal of at most 250 kB")
	v.require(len(wire.Blocks) > 0 && len(wire.Blocks) <= 100, "%d blocks", len(wire.Blocks))
	v.require(len(wire.Metadata) <= 3000 && len(wire.Callback) <= 255, "its metadata or callback id is too long")
	modal = Modal{Title: v.label(wire.Title, 24), callback: wire.Callback, metadata: wire.Metadata}
	// With inputs, there must be a way to submit.
	v.label(wire.Submit, 24)
	if wire.Close != nil {
		v.label(wire.Close, 24)
	}
	focused := false
	for _, b := range wire.Blocks {
		v.require(b.Type == "input" && b.Element.Type == "plain_text_input", "an unknown block %q of %q", b.Type, b.Element.Type)
		v.require(b.Element.Longest <= 3000 && len(b.ID) <= 255 && len(b.Element.Action) <= 255, "the input %q is past a limit", b.ID)
		v.require(!slices.ContainsFunc(modal.Inputs, func(in Input) bool { return in.block == b.ID }), "two blocks are %q", b.ID)
		v.require(!focused || !b.Element.Focus, "two inputs take the focus")
		focused = focused || b.Element.Focus
		if b.Hint != nil {
			v.label(b.Hint, 2000)
		}
		if b.Element.Longest == 0 {
			b.Element.Longest = 3000
		}
		modal.Inputs = append(modal.Inputs, Input{v.label(b.Label, 2000), b.Element.Longest, b.Optional, b.ID, b.Element.Action})
	}
	return modal, v.faults
}

// Modal returns the form on this person's screen, if there is one.
func (u *User) Modal() (Modal, bool) {
	defer u.workspace.lock()()
	if open := u.workspace.users[u.ID].modal; open != nil {
		return *open, true
	}
	return Modal{}, false
}

// Submit fills the open form's inputs in order and submits it. It returns the error shown, or "" if the form closed.
func (u *User) Submit(texts ...string) (problem string) {
	w := u.workspace
	w.t.Helper()
	modal, open := u.Modal()
	if !open || len(texts) > len(modal.Inputs) {
		w.t.Fatalf("no form with %d inputs is open: %+v", len(texts), modal)
	}
	values := object{}
	for i, in := range modal.Inputs {
		state := object{"type": "plain_text_input", "value": nil}
		if i < len(texts) && texts[i] != "" && utf8.RuneCountInString(texts[i]) <= in.Longest {
			state["value"] = texts[i]
		} else if i < len(texts) || !in.Optional {
			w.t.Fatalf("Slack would not submit the input %+v", in)
		}
		values[in.block] = object{in.action: state}
	}
	// It names no channel: a modal belongs to none.
	d := w.link.Push("interactive", object{
		"type": "view_submission", "team": object{"id": Team}, "user": object{"id": u.ID, "team_id": u.Team},
		"view": object{"id": modal.id, "type": "modal", "callback_id": modal.callback, "private_metadata": modal.metadata, "state": object{"values": values}},
	})
	d.Wait()
	defer w.lock()()
	var reply struct {
		Action string `json:"response_action"`
		Errors map[string]string
	}
	if len(d.reply) == 0 || string(d.reply) == "null" {
		w.users[u.ID].modal = nil
		return ""
	}
	_ = json.Unmarshal(d.reply, &reply)
	for _, in := range modal.Inputs {
		if problem := reply.Errors[in.block]; reply.Action == "errors" && problem != "" {
			return problem
		}
	}
	w.mistake("invalid_response", "a submission was answered with %s", d.reply)
	return "We had some trouble connecting."
}
