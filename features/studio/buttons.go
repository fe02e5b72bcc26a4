package studio

import (
	"slices"

	"remora/locales"
	"remora/media"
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
		media.Button{ID: "read", Label: locales.New("edit.read"), Place: 60, For: []media.Kind{media.Image}},
		"ocr_image", func(paths []string) arguments { return arguments{Path: paths[0]} },
	},
	{
		media.Button{ID: "subtitles", Label: locales.New("edit.subtitles"), Place: 120, For: []media.Kind{media.Video}, NeedsSound: true},
		"media_subtitles", func(paths []string) arguments { return arguments{Input: paths[0], SRT: "auto"} },
	},
	{
		media.Button{ID: "slideshow", Label: locales.New("edit.slideshow"), Place: 20, For: []media.Kind{media.Image}, Album: true},
		"media_from_images", func(paths []string) arguments { return arguments{Images: paths, Fade: 0.5} },
	},
	{
		media.Button{ID: "join", Label: locales.New("edit.join"), Place: 10, For: []media.Kind{media.Video, media.Audio}, Album: true},
		"media_concat", func(paths []string) arguments { return arguments{Inputs: paths} },
	},
}

// allButtons lists them in the order in which they are shown.
func allButtons() []button {
	all := slices.Clone(toolButtons)
	for _, b := range media.Buttons() {
		tool := "media_edit"
		if slices.Contains(b.For, media.Image) {
			tool = "image_edit"
		}
		all = append(all, button{b, tool, func(paths []string) arguments { return arguments{Input: paths[0], Images: paths[1:]} }})
	}
	slices.SortStableFunc(all, func(a, b button) int { return a.Place - b.Place })
	return all
}

// findButton takes an empty kind to mean an album.
func findButton(id string, kind media.Kind) (button, bool) {
	for _, b := range allButtons() {
		if b.ID == id && (b.Album || slices.Contains(b.For, kind)) {
			return b, true
		}
	}
	return button{}, false
}
