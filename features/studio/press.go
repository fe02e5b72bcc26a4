package studio

import (
	"context"
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"remora/internal/workspace"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
)

const (
	action = "edit"
	// longestValue tells a mistyped value from a sentence that begins with a number, in characters.
	longestValue = 24
)

// subject is the files that a menu is about.
type subject struct {
	Paths []string `json:"paths"`
	// Kind is empty for an album.
	Kind    media.Kind `json:"kind"`
	Seconds float64    `json:"seconds,omitempty"`
	// Stamps tell whether the files are still those that the menu was drawn for.
	Stamps []string `json:"stamps,omitempty"`
}

func newSubject(ws *workspace.Workspace, paths ...string) subject {
	about := subject{Paths: paths}
	for _, path := range paths {
		about.Stamps = append(about.Stamps, ws.Stamp(path))
	}
	return about
}

func (s subject) check(ws *workspace.Workspace) error {
	for i, stamp := range s.Stamps {
		if err := ws.CheckStamp(s.Paths[i], stamp); err != nil {
			return err
		}
	}
	return nil
}

// press is what a button, or an expected reply, stands for.
type press struct {
	subject
	Button string `json:"edit"`
	// Value answers the button's question, as if typed.
	Value string `json:"value,omitempty"`
}

func (p press) choice() store.Choice {
	arg, _ := json.Marshal(p) // plain data
	return store.Choice{Action: action, Arg: string(arg)}
}

// handlePress calls a button's tool, after asking its question if it has one. It also gets the answer.
func handlePress(_ context.Context, t *inbox.Turn) error {
	var pressed press
	err := json.Unmarshal([]byte(t.Choice.Arg), &pressed)
	b, known := findButton(pressed.Button, pressed.Kind)
	if err != nil || !known || len(pressed.Paths) == 0 {
		return locales.New("press.stale")
	}
	value := pressed.Value
	if t.Typed {
		value = t.Text
	}
	// Typed words may be about something else, so they are read before a changed file is refused.
	changed := pressed.check(t.Workspace)
	if changed != nil && !t.Typed {
		return changed
	}
	args := b.args(pressed.Paths)
	args.Preset = b.Preset
	if b.Asks(pressed.Seconds) {
		if value == "" {
			ask(t, b, pressed, b.Question.Text)
			return nil
		}
		args.Preset, err = b.Fill(value, pressed.Seconds)
	}
	switch {
	case err != nil && t.Typed && isSentence(value):
		t.Post(inbox.Plain(t.Incoming))
	case err != nil:
		ask(t, b, pressed, locales.Explain(err))
	case changed != nil:
		return changed
	default:
		return t.Call("[Tapped: "+b.Label.Error()+"] "+value, b.tool, args)
	}
	return nil
}

// isSentence tells a request for the model from a mistyped value.
func isSentence(typed string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(media.Digits(typed)))
	return !unicode.IsDigit(first) || utf8.RuneCountInString(typed) > longestValue
}

// ask shows a button's answers, and expects the next message to be one.
func ask(t *inbox.Turn, b button, pressed press, question locales.Text) {
	var list []store.Option
	for _, answer := range b.Question.Answers {
		pressed.Value = answer.Value
		list = append(list, store.Option{Label: answer.Label, Choice: pressed.choice()})
	}
	pressed.Value = ""
	t.Say(question.With("Length", media.Clock(pressed.Seconds)), rows(list)...)
	t.Expect(pressed.choice(), false)
}
