package studio

import (
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
	"remora/tools"
)

const (
	action = "edit"
	// These stand where a button's ID does.
	moreButton, againButton, cancelButton = "more", "again", "cancel"
	// longestValue tells a mistyped value from a sentence that begins with a number, in characters.
	longestValue = 24
)

// subject is the files that a menu is about.
type subject struct {
	Paths []string `json:"paths"`
	// Kind may be empty for an album.
	Kind    media.Kind `json:"kind"`
	Seconds float64    `json:"seconds,omitempty"`
	Sound   bool       `json:"sound,omitempty"`
	HEVC    bool       `json:"hevc,omitempty"`
	// Done lists the buttons whose work the file has had.
	Done []string `json:"done,omitempty"`
	// Senses name the models that the person can use.
	Senses []string `json:"senses,omitempty"`
	// InMenu means that the buttons are under a message of words, which can be rewritten.
	InMenu bool `json:"in_menu,omitempty"`
	// Stamps tell whether the files are still those that the menu was drawn for.
	Stamps []string `json:"stamps,omitempty"`
}

func newSubject(ws *workspace.Workspace, kind media.Kind, paths ...string) subject {
	about := subject{Paths: paths, Kind: kind}
	for _, path := range paths {
		about.Stamps = append(about.Stamps, ws.Stamp(path))
	}
	return about
}

func describe(ws *workspace.Workspace, path string, info media.Info) subject {
	about := newSubject(ws, info.Kind, path)
	about.Seconds, about.Sound, about.HEVC = info.Duration, info.AudioCodec != "", info.VideoCodec == "hevc"
	return about
}

func (s subject) name() string { return filepath.Base(s.Paths[0]) }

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
	// Steps are those that Same again repeats.
	Steps []json.RawMessage `json:"steps,omitempty"`
}

func (p press) choice() store.Choice {
	arg, _ := json.Marshal(p) // plain data
	return store.Choice{Action: action, Arg: string(arg)}
}

// menus handles the buttons.
type menus struct {
	sandbox *sandbox.Sandbox
	// hasModel means that words which answer no question have somewhere to go.
	hasModel bool
	senses   tools.Senses
}

// handlePress calls a button's tool, after asking its question if it has one. It also gets the answer.
func (m menus) handlePress(ctx context.Context, t *inbox.Turn) error {
	var pressed press
	if err := json.Unmarshal([]byte(t.Choice.Arg), &pressed); err != nil || len(pressed.Paths) == 0 {
		return locales.New("press.stale")
	}
	if pressed.Button == cancelButton {
		t.Show(locales.New("edit.cancelled").Markdown(t.Language()))
		return nil
	}
	// Typed words may be about something else, so they are read before a changed file is refused.
	if err := pressed.check(t.Workspace); err != nil && !t.Typed {
		return err
	}
	b, known := findButton(pressed.Button, pressed.Kind)
	switch {
	case pressed.Button == moreButton:
		showMore(t, pressed.subject, pressed.Steps)
	case pressed.Button == againButton:
		args := arguments{Input: pressed.Paths[0], Steps: pressed.Steps}
		if len(pressed.Paths) > 1 {
			args.Input, args.Inputs = "", pressed.Paths
		}
		return t.Call("[Tapped: "+againLabel.Error()+"]", editTool(pressed.Kind), args)
	case !known:
		return locales.New("press.stale")
	case t.Typed:
		return m.takeAnswer(t, b, pressed, t.Text)
	case pressed.Value != "":
		return m.takeAnswer(t, b, pressed, pressed.Value)
	case !b.Asks(pressed.Seconds):
		return b.call(t, pressed.Paths, b.Preset, "")
	case b.Question.Strip:
		ask(t, b, pressed, b.Question.Text, m.strip(ctx, t, pressed.Paths[0])...)
	default:
		ask(t, b, pressed, b.Question.Text)
	}
	return nil
}

// takeAnswer makes the edit, asks again, or leaves a sentence to the model.
func (m menus) takeAnswer(t *inbox.Turn, b button, pressed press, answer string) error {
	preset, err := b.Fill(answer, pressed.Seconds)
	if b.Question.Files != nil || strings.TrimSpace(answer) == "" {
		err = b.Question.Text
	}
	switch {
	case errors.Is(err, b.Question.Text) && t.Typed && m.hasModel && isSentence(answer):
		t.Post(inbox.Plain(t.Incoming))
		return nil
	case err != nil:
		ask(t, b, pressed, locales.Explain(err))
		return nil
	}
	if err := pressed.check(t.Workspace); err != nil {
		return err
	}
	return b.call(t, pressed.Paths, preset, answer)
}

// isSentence tells a request for the model from a mistyped value.
func isSentence(typed string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimSpace(media.Digits(typed)))
	return !unicode.IsDigit(first) || utf8.RuneCountInString(typed) > longestValue
}
