package studio

import (
	"context"
	"encoding/json"
	"slices"
	"unicode"
	"unicode/utf8"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
)

const (
	action     = "edit"
	buttonsRow = 3
)

// subject is the files that a menu is about.
type subject struct {
	Paths   []string   `json:"paths"`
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

// tap is what a button, or an expected reply, stands for.
type tap struct {
	subject
	Edit string `json:"edit"`
	// Value answers the edit's question, as if typed.
	Value string `json:"value,omitempty"`
}

func (t tap) choice() store.Choice {
	arg, _ := json.Marshal(t) // plain data
	return store.Choice{Action: action, Arg: string(arg)}
}

// Choices returns the buttons for a file's edits. It is the mediajob.NextEdits of every feature that makes media.
func Choices(ws *workspace.Workspace, language, path string, info media.Info) [][]store.Option {
	var names []string
	switch {
	case info.Kind == media.Video && info.AudioCodec != "":
		names = []string{"compress", "trim", "gif", "audio", "mute", "speed", "rotate", "vertical", "subtitles"}
	case info.Kind == media.Video:
		names = []string{"compress", "trim", "gif", "speed", "rotate", "vertical"}
	case info.Kind == media.Animation:
		names = []string{"mp4", "trim", "speed", "rotate", "vertical"}
	case info.Kind == media.Audio:
		names = []string{"compress", "trim", "speed", "normalize", "convert_sound"}
	case info.Kind == media.Image:
		names = []string{"resize", "compress", "rotate", "convert", "sticker", "read"}
	}
	about := newSubject(ws, path)
	about.Kind, about.Seconds = info.Kind, info.Duration
	return rows(options(language, about, names...))
}

func options(language string, about subject, names ...string) (list []store.Option) {
	for _, name := range names {
		list = append(list, store.Option{Label: edits[name].label.Plain(language), Choice: tap{subject: about, Edit: name}.choice()})
	}
	return list
}

func rows(list []store.Option) [][]store.Option {
	return slices.Collect(slices.Chunk(list, buttonsRow))
}

func wordless(msg chat.Incoming) bool {
	return !msg.Group && msg.Text == "" && len(msg.Files) > 0
}

func offer(ctx context.Context, t *inbox.Turn) (bool, error) {
	var files []inbox.Received
	for _, item := range t.Items {
		// A reply, a voice note or a sticker is part of the conversation.
		spoken := slices.ContainsFunc(item.Files, func(f inbox.Received) bool { return f.Sent == chat.Voice || f.Sent == chat.Sticker })
		if item.Text != "" || item.Quoted || spoken {
			return false, nil
		}
		files = append(files, item.Files...)
	}
	// So is a file that comes while the model is at work, which may have asked for it.
	busy := false
	err := t.View(ctx, func(tx *store.Tx) {
		conv, _ := store.Conversations.Get(tx, t.Conversation)
		busy = conv.Run != nil && !conv.Run.Direct && conv.Run.Outage == nil
	})
	buttons, question := albumChoices(t.Workspace, t.Language(), files), locales.New("onetap.album")
	if len(files) == 1 {
		buttons, question = Choices(t.Workspace, t.Language(), files[0].Path, files[0].Media), locales.New("onetap.single")
	}
	if err != nil || busy || len(buttons) == 0 {
		return false, err
	}
	event := t.Event()
	event.Kind = store.EventNote
	t.Post(event)
	t.Say(question, buttons...)
	return true, nil
}

func albumChoices(ws *workspace.Workspace, language string, files []inbox.Received) [][]store.Option {
	paths := map[media.Kind][]string{}
	for _, file := range files {
		kind := file.Media.Kind
		if kind == media.Animation {
			kind = media.Video
		}
		paths[kind] = append(paths[kind], file.Path)
	}
	var list []store.Option
	if len(paths[media.Image]) > 1 {
		list = options(language, newSubject(ws, paths[media.Image]...), "collage", "slideshow")
	}
	for _, kind := range []media.Kind{media.Video, media.Audio} {
		if len(paths[kind]) > 1 {
			return rows(append(list, options(language, newSubject(ws, paths[kind]...), "join")...))
		}
	}
	return rows(list)
}

// act handles a tap, or the value typed after one.
func act(_ context.Context, t *inbox.Turn) error {
	var tapped tap
	err := json.Unmarshal([]byte(t.Choice.Arg), &tapped)
	chosen, known := edits[tapped.Edit]
	if err != nil || !known || len(tapped.Paths) == 0 {
		return locales.New("press.stale")
	}
	value := tapped.Value
	if t.Typed {
		value = t.Text
	}
	asks := chosen.asks(tapped.subject)
	changed := tapped.check(t.Workspace)
	if changed != nil && !t.Typed {
		return changed
	}
	if asks && value == "" {
		ask(t, chosen, tapped, chosen.question)
		return nil
	}
	request := chosen.call(tapped.subject)
	if asks {
		err = chosen.read(tapped.subject, normal(value), &request.args)
	}
	if err == nil && changed != nil {
		return changed
	} else if err == nil {
		return t.Call("[Tapped: "+chosen.label.Error()+"] "+value, request.tool, request.args)
	}
	// Words that answer no question of ours are a request like any other.
	if first, _ := utf8.DecodeRuneInString(normal(value)); t.Typed && (!unicode.IsDigit(first) || utf8.RuneCountInString(value) > longestValue) {
		t.Post(inbox.Plain(t.Incoming))
		return nil
	}
	ask(t, chosen, tapped, locales.Explain(err))
	return nil
}

func ask(t *inbox.Turn, chosen edit, tapped tap, question locales.Text) {
	var list []store.Option
	for _, a := range chosen.answers {
		tapped.Value = a.value
		list = append(list, store.Option{Label: a.label, Choice: tapped.choice()})
	}
	tapped.Value = ""
	t.Say(question.With("Length", media.Clock(tapped.Seconds)), rows(list)...)
	t.Expect(tapped.choice(), false)
}
