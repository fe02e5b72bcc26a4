package studio

import (
	"remora/locales"
	"remora/media"
)

// edit is a button.
type edit struct {
	label locales.Text
	// tool is empty for the one that edits the subject's kind of file.
	tool string
	args arguments
	// question, if any, is asked first, of a file longer than askOver seconds.
	// Its answer is one of answers, or typed; read puts it into the arguments.
	question locales.Text
	askOver  float64
	answers  []answer
	read     func(about subject, value string, into *arguments) error
}

type answer struct{ label, value string }

// arguments holds the parameters of every tool that a button calls.
type arguments struct {
	Input     string   `json:"input,omitempty"`
	Path      string   `json:"path,omitempty"`
	Inputs    []string `json:"inputs,omitempty"`
	Images    []string `json:"images,omitempty"`
	Operation string   `json:"operation,omitempty"`
	Start     float64  `json:"start,omitempty"`
	End       float64  `json:"end,omitempty"`
	media.Geometry
	Speed  float64 `json:"speed,omitempty"`
	Format string  `json:"format,omitempty"`
	Fade   float64 `json:"fade,omitempty"`
	SRT    string  `json:"srt,omitempty"`
}

var edits = map[string]edit{
	"compress":  {label: locales.New("onetap.compress"), args: arguments{Operation: "compress"}},
	"audio":     {label: locales.New("onetap.audio"), args: arguments{Operation: "extract_audio"}},
	"mute":      {label: locales.New("onetap.mute"), args: arguments{Operation: "remove_audio"}},
	"normalize": {label: locales.New("onetap.normalize"), args: arguments{Operation: "normalize_audio"}},
	"sticker":   {label: locales.New("onetap.sticker"), args: arguments{Operation: "sticker"}},
	"mp4":       {label: locales.New("onetap.mp4"), args: arguments{Operation: "convert", Format: "mp4"}},
	"vertical":  {label: locales.New("onetap.vertical"), args: arguments{Operation: "crop", Geometry: media.Geometry{Crop: "9:16"}}},
	"read":      {label: locales.New("onetap.read"), tool: "ocr_image"},
	"subtitles": {label: locales.New("onetap.subtitles"), tool: "media_subtitles", args: arguments{SRT: "auto"}},
	"join":      {label: locales.New("onetap.join"), tool: "media_concat"},
	"slideshow": {label: locales.New("onetap.slideshow"), tool: "media_from_images", args: arguments{Fade: 0.5}},
	"collage":   {label: locales.New("onetap.collage"), tool: "image_edit", args: arguments{Operation: "collage"}},
	"trim": {
		label: locales.New("onetap.trim"), args: arguments{Operation: "trim"},
		question: locales.New("onetap.ask_range"), read: readRange,
	},
	"gif": {
		label: locales.New("onetap.gif"), args: arguments{Operation: "gif"},
		question: locales.New("onetap.ask_range"), askOver: 20, read: readRange, answers: []answer{{"0:00–0:05", "0-5"}, {"0:00–0:10", "0-10"}},
	},
	"speed": {
		label: locales.New("onetap.speed"), args: arguments{Operation: "speed"},
		question: locales.New("onetap.ask_speed"), read: readSpeed, answers: []answer{{"0.5×", "0.5"}, {"1.5×", "1.5"}, {"2×", "2"}},
	},
	"rotate": {
		label: locales.New("onetap.rotate"), args: arguments{Operation: "rotate"},
		question: locales.New("onetap.ask_angle"), read: readAngle, answers: []answer{{"↺ 90°", "270"}, {"180°", "180"}, {"↻ 90°", "90"}},
	},
	"resize": {
		label: locales.New("onetap.resize"), args: arguments{Operation: "resize"},
		question: locales.New("onetap.ask_size"), read: readSize, answers: []answer{{"75%", "75%"}, {"50%", "50%"}, {"25%", "25%"}},
	},
	"convert":       conversion("JPG", "PNG", "WebP"),
	"convert_sound": conversion("MP3", "M4A", "OGG", "WAV", "FLAC"),
}

func (e edit) asks(about subject) bool {
	return !e.question.IsZero() && (e.askOver == 0 || about.Seconds > e.askOver)
}

type call struct {
	tool string
	args arguments
}

// call gives the edit its files, under the parameter that its tool has for them.
func (e edit) call(about subject) call {
	c := call{e.tool, e.args}
	switch {
	case e.tool == "ocr_image":
		c.args.Path = about.Paths[0]
	case e.tool == "media_subtitles":
		c.args.Input = about.Paths[0]
	case e.tool == "media_concat":
		c.args.Inputs = about.Paths
	case e.tool == "media_from_images":
		c.args.Images = about.Paths
	case e.tool == "image_edit" || about.Kind == media.Image:
		c.tool, c.args.Input, c.args.Images = "image_edit", about.Paths[0], about.Paths[1:]
	default:
		c.tool, c.args.Input = "media_edit", about.Paths[0]
	}
	return c
}
