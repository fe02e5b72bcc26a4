package studio

import (
	"encoding/json"
	"slices"
	"sync"

	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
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
	Fade    float64           `json:"fade,omitempty"`
	Steps   []json.RawMessage `json:"steps,omitempty"`
	Moments bool              `json:"moments,omitempty"`
	SRT     string            `json:"srt,omitempty"`
}

// toolButtons call a tool of their own. The rest come with the operations in package media.
var toolButtons = []button{
	{
		media.Button{ID: "read", Label: locales.New("edit.read"), Order: 60, For: []media.Kind{media.Image}},
		"ocr_image", func(paths []string) arguments { return arguments{Path: paths[0]} },
	},
	{
		media.Button{ID: "subtitles", Label: locales.New("edit.subtitles"), Order: 120, For: []media.Kind{media.Video}, NeedsSound: true, Senses: []string{"speech"}},
		"media_subtitles", func(paths []string) arguments { return arguments{Input: paths[0], SRT: "auto"} },
	},
	{
		media.Button{ID: "transcript", Label: locales.New("speech.transcript"), Order: 56, For: []media.Kind{media.Video, media.Audio}, NeedsSound: true, Senses: []string{"speech"}},
		"transcribe", func(paths []string) arguments { return arguments{Path: paths[0]} },
	},
	{
		media.Button{ID: "moments", Label: locales.New("speech.best_moments"), Order: 57, For: []media.Kind{media.Video, media.Audio}, NeedsSound: true, Senses: []string{"moments"}, Longer: 120},
		"transcribe", func(paths []string) arguments { return arguments{Path: paths[0], Moments: true} },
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

var forEachPhoto = []string{"resize", "compress", "enhance", "convert", "blur_faces"}

// allButtons lists them in the order in which they are shown.
var allButtons = sync.OnceValue(func() []button {
	all := slices.Clone(toolButtons)
	for _, b := range media.Buttons() {
		// An album gets the likeliest edits of its photos, done to each.
		if slices.Contains(b.For, media.Image) && slices.Contains(forEachPhoto, b.ID) {
			each := b
			each.ID, each.Album, each.Order = b.ID+"_each", true, b.Order+100
			all = append(all, button{each, "image_edit", func(paths []string) arguments { return arguments{Inputs: paths} }})
		}
		all = append(all, button{b, editTool(b.For[0]), func(paths []string) arguments { return arguments{Input: paths[0], Images: paths[1:]} }})
	}
	slices.SortStableFunc(all, func(a, b button) int { return a.Order - b.Order })
	return all
})

// findButton takes any kind, or none, for an album.
func findButton(id string, kind media.Kind) (button, bool) {
	for _, b := range allButtons() {
		if b.ID == id && (b.Album || slices.Contains(b.For, kind)) {
			return b, true
		}
	}
	return button{}, false
}

// suits reports whether the button is offered for a file or an album.
func (b button) suits(about subject) bool {
	if slices.Contains(about.Done, b.ID) {
		return false
	}
	if b.Longer > 0 && about.Seconds <= b.Longer || slices.ContainsFunc(b.Senses, func(name string) bool { return !slices.Contains(about.Senses, name) }) {
		return false
	}
	return slices.Contains(b.For, about.Kind) && b.Album == (len(about.Paths) > 1) && (!b.NeedsSound || about.Sound) && (!b.NeedsHEVC || about.HEVC)
}

// call queues the button's tool. The answer is what the person typed or tapped, if anything.
func (b button) call(t *inbox.Turn, paths []string, preset media.Preset, answer string) error {
	args := b.args(paths)
	args.Preset = preset
	return t.Call("[Tapped: "+b.Label.Error()+"] "+answer, b.tool, args)
}
