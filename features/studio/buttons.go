package studio

import (
	"context"
	"slices"
	"sync"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
)

// button is a media.Button with the tool that it calls.
type button struct {
	media.Button
	tool string
	// args gives the tool its files.
	args func(paths []string) arguments
}

// arguments holds the parameters of every tool that a button calls.
type arguments struct {
	Input  string   `json:"input,omitempty"`
	Path   string   `json:"path,omitempty"`
	Inputs []string `json:"inputs,omitempty"`
	Images []string `json:"images,omitempty"`
	media.Preset
	Fade float64 `json:"fade,omitempty"`
	SRT  string  `json:"srt,omitempty"`
}

// toolButtons call a tool of their own. The rest come with the operations in package media.
var toolButtons = []button{
	{
		media.Button{ID: "read", Label: locales.New("edit.read"), Order: 60, For: []media.Kind{media.Image}},
		"ocr_image", func(paths []string) arguments { return arguments{Path: paths[0]} },
	},
	{
		media.Button{ID: "subtitles", Label: locales.New("edit.subtitles"), Order: 120, For: []media.Kind{media.Video}, NeedsSound: true},
		"media_subtitles", func(paths []string) arguments { return arguments{Input: paths[0], SRT: "auto"} },
	},
	{
		media.Button{ID: "slideshow", Label: locales.New("edit.slideshow"), Order: 20, For: []media.Kind{media.Image}, Album: true},
		"media_from_images", func(paths []string) arguments { return arguments{Images: paths, Fade: 0.5} },
	},
	{
		media.Button{ID: "join", Label: locales.New("edit.join"), Order: 10, For: []media.Kind{media.Video, media.Audio}, Album: true},
		"media_concat", func(paths []string) arguments { return arguments{Inputs: paths} },
	},
}

// allButtons lists them in the order in which they are shown.
var allButtons = sync.OnceValue(func() []button {
	all := slices.Clone(toolButtons)
	for _, b := range media.Buttons() {
		tool := "media_edit"
		if slices.Contains(b.For, media.Image) {
			tool = "image_edit"
		}
		all = append(all, button{b, tool, func(paths []string) arguments { return arguments{Input: paths[0], Images: paths[1:]} }})
	}
	slices.SortStableFunc(all, func(a, b button) int { return a.Order - b.Order })
	return all
})

// findButton takes an empty kind to mean an album.
func findButton(id string, kind media.Kind) (button, bool) {
	for _, b := range allButtons() {
		if b.ID == id && (b.Album || slices.Contains(b.For, kind)) {
			return b, true
		}
	}
	return button{}, false
}

const buttonsInARow = 3

// NextEdits returns the buttons for a file's edits. It is the mediajob.NextEdits of every feature that makes media.
func NextEdits(ws *workspace.Workspace, language, path string, info media.Info) [][]store.Option {
	about := newSubject(ws, path)
	about.Kind, about.Seconds = info.Kind, info.Duration
	return rows(options(language, about, info))
}

// options lists the buttons for a file like info, or for an album of such files.
func options(language string, about subject, info media.Info) (list []store.Option) {
	for _, b := range allButtons() {
		if slices.Contains(b.For, info.Kind) && b.Album == (len(about.Paths) > 1) && (!b.NeedsSound || info.AudioCodec != "") {
			list = append(list, store.Option{Label: b.Label.Plain(language), Choice: press{subject: about, Button: b.ID}.choice()})
		}
	}
	return list
}

func rows(list []store.Option) [][]store.Option {
	return slices.Collect(slices.Chunk(list, buttonsInARow))
}

func onlyFiles(msg chat.Incoming) bool {
	return !msg.Group && msg.Text == "" && len(msg.Files) > 0
}

// offerMenu answers files that came with no words with their buttons. It reports whether it did.
func offerMenu(ctx context.Context, t *inbox.Turn) (bool, error) {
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
	buttons, question := albumChoices(t.Workspace, t.Language(), files), locales.New("edit.album")
	if len(files) == 1 {
		buttons, question = NextEdits(t.Workspace, t.Language(), files[0].Path, files[0].Media), locales.New("edit.single")
	}
	if err != nil || busy || len(buttons) == 0 {
		return false, err
	}
	t.Note()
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
		list = options(language, newSubject(ws, paths[media.Image]...), media.Info{Kind: media.Image})
	}
	for _, kind := range []media.Kind{media.Video, media.Audio} {
		if len(paths[kind]) > 1 {
			return rows(append(list, options(language, newSubject(ws, paths[kind]...), media.Info{Kind: kind})...))
		}
	}
	return rows(list)
}
