package console

import (
	"net/url"
	"strings"
	"time"

	"remora/internal/chat"
)

// messageView is a message as the page gets it. HTML is safe to insert; all else is text.
type messageView struct {
	ID      uint64          `json:"id"`
	At      time.Time       `json:"at"`
	Own     bool            `json:"own,omitempty"` // the person wrote it
	Text    string          `json:"text,omitempty"`
	HTML    string          `json:"html,omitempty"`
	Files   []fileView      `json:"files,omitempty"`
	Buttons [][]chat.Button `json:"buttons,omitempty"`
	Steps   []chat.Step     `json:"steps,omitempty"`
}

// fileView has addresses that are relative to the page, which a proxy may serve under a path.
type fileView struct {
	Name   string    `json:"name"`
	Kind   chat.Kind `json:"kind"`
	Size   int64     `json:"size"`
	URL    string    `json:"url"`
	Poster string    `json:"poster,omitempty"`
	Width  int       `json:"width,omitempty"`
	Height int       `json:"height,omitempty"`
}

type messagePage struct {
	Messages []messageView `json:"messages"`
	// Earlier, if there is an earlier page, is its "before".
	Earlier uint64 `json:"earlier,omitempty"`
}

type messageEvent struct {
	Message messageView `json:"message"`
	Draft   string      `json:"draft,omitempty"`
	// Language is the chat's, so that the page follows /language.
	Language string `json:"language,omitempty"`
}

type draftEvent struct {
	Draft string `json:"draft"`
	HTML  string `json:"html"`
}

func present(e entry) messageView {
	msg := e.Value
	view := messageView{ID: e.Seq, At: msg.At, Own: msg.From != nil, Text: msg.Text, Buttons: msg.Buttons, Steps: msg.Steps}
	switch {
	case len(msg.Steps) > 0:
		// The page draws the steps itself, under whatever the text says before them.
		heading, _, _ := strings.Cut(msg.Text, msg.Steps[0].Markdown())
		view.HTML = render(strings.TrimSuffix(heading, "\\\n"))
	case !view.Own:
		view.HTML = render(msg.Text)
	}
	for _, file := range msg.Files {
		view.Files = append(view.Files, presentFile(file))
	}
	return view
}

func presentFile(file storedFile) fileView {
	view := fileView{
		Name: chat.Reveal(file.Name), Kind: kindOf(file.Name), Size: file.Size, Width: file.Width, Height: file.Height,
		URL: "console/files/" + file.ID + "/" + url.PathEscape(file.Name),
	}
	if file.Thumbnail != "" {
		view.Poster = "console/files/" + file.Thumbnail + "/poster.jpg"
	}
	return view
}
