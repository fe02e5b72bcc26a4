package media

import (
	"cmp"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"

	"remora/internal/digits"
	"remora/locales"
)

// Step is one change to a video or a sound. Every field that is set applies,
// whichever the Operation; that names the main change and supplies its defaults.
type Step struct {
	Operation Operation `json:"operation,omitempty"`
	Start     Time      `json:"start,omitempty" types:"number,string" jsonschema:"seconds, or 1:05"`
	End       Time      `json:"end,omitempty" types:"number,string"`
	Duration  Time      `json:"duration,omitempty" types:"number,string"`
	Keep      []string  `json:"keep,omitempty" max:"50" jsonschema:"ranges such as 0:01-0:03"`
	Remove    []string  `json:"remove,omitempty" max:"50"`
	Geometry
	Preset     string  `json:"preset,omitempty" enum:"reel,story,square,youtube,whatsapp,email"`
	Background string  `json:"background,omitempty" jsonschema:"a colour to pad with, in place of a blur"`
	Direction  string  `json:"direction,omitempty" enum:"horizontal,vertical"`
	Brightness float64 `json:"brightness,omitempty"`
	Contrast   float64 `json:"contrast,omitempty"`
	Saturation float64 `json:"saturation,omitempty"`
	Amount     float64 `json:"amount,omitempty"`
	Only       string  `json:"only,omitempty" enum:"picture,sound"`
	// Audio and Overlay are workspace paths.
	Audio   string   `json:"audio,omitempty"`
	Overlay string   `json:"overlay,omitempty"`
	Opacity float64  `json:"opacity,omitempty"`
	Speed   float64  `json:"speed,omitempty"`
	FPS     float64  `json:"fps,omitempty"`
	Volume  *float64 `json:"volume,omitempty"`
	Caption
	Style string `json:"style,omitempty" enum:"bold,box,karaoke,word,plain"`
	Hearing
	FadeIn    float64   `json:"fade_in,omitempty"`
	FadeOut   float64   `json:"fade_out,omitempty"`
	Format    string    `json:"format,omitempty"`
	Codec     string    `json:"codec,omitempty" enum:"h264,keep"`
	Quality   int       `json:"quality,omitempty" jsonschema:"18 (best) to 35 (smallest)"`
	MaxMB     float64   `json:"max_mb,omitempty"`
	ExtraArgs Arguments `json:"extra_args,omitempty" types:"array,string"`

	// shown is the caption, and when it and the inset show.
	shown cue
	inset inset
	// speech is what is said in the input, once that has been heard.
	speech *Speech
	// alone means that the operation is all that was asked for, so that with nothing to do there is no file to make.
	alone bool
	music File
	tune  tune
	// motion names the stabiliser's measurements, which a step that is measuring writes.
	motion    string
	measuring bool
	// looks are what was seen of the picture, once it has been watched.
	looks   []look
	framing framing
	// keyframes, if set, waits for the looks at them that began before the step's turn.
	keyframes func() ([]look, error)
	// captioned means that captions follow, which are to keep off the faces.
	captioned bool
}

// shaping returns the part of the step that applies before its operation: its cut, shape and speed.
func (s Step) shaping() Step {
	return Step{
		Start: s.Start, End: s.End, Duration: s.Duration, Keep: s.Keep, Remove: s.Remove,
		Geometry: s.Geometry, Preset: s.Preset, Background: s.Background, Speed: s.Speed, FPS: s.FPS,
	}
}

// Arguments are ffmpeg's output options.
type Arguments []string

var argumentPattern = regexp.MustCompile(`"([^"]*)"|'([^']*)'|((?:[^\s']|'[^']*')+)`)

// UnmarshalJSON takes a list, or one string in which quotes hold an argument together.
func (a *Arguments) UnmarshalJSON(data []byte) error {
	var line string
	if json.Unmarshal(data, &line) != nil {
		return json.Unmarshal(data, (*[]string)(a))
	}
	for _, m := range argumentPattern.FindAllStringSubmatch(line, -1) {
		*a = append(*a, m[1]+m[2]+m[3])
	}
	return nil
}

// dropZeros forgets the zeros of a model that fills in every parameter: it means neither silence nor an empty clip.
func (s *Step) dropZeros() {
	for _, t := range []*Time{&s.End, &s.Duration} {
		if *t == "0" {
			*t = ""
		}
	}
	if s.Volume != nil && *s.Volume == 0 && s.Operation != "volume" {
		s.Volume = nil
	}
}

func (s Step) timed() bool { return s.Start != "" || s.End != "" || s.Duration != "" }

func (s Step) check(op operation[plan, Step]) error {
	s.Text = strings.TrimSpace(s.Text)
	return cmp.Or(
		op.checkNeeds(s),
		checkRange("quality", float64(s.Quality), 18, 35), checkRange("max_mb", s.MaxMB, 0.01, 1e6), checkRange("speed", s.Speed, 0.25, 4),
		checkRange("fps", s.FPS, 0.001, 120), checkRange("volume", *cmp.Or(s.Volume, new(0.0)), 0, 3),
		checkRange("brightness", s.Brightness, 0.1, 4), checkRange("contrast", s.Contrast, 0.1, 4), checkRange("saturation", s.Saturation, 0.1, 3),
		checkRange("amount", s.Amount, 0.1, 10), checkRange("opacity", s.Opacity, 0.01, 1),
		checkRange("fade_in", s.FadeIn, 0, forever), checkRange("fade_out", s.FadeOut, 0, forever),
	)
}

// checkRange checks a parameter for which zero means not given.
func checkRange(name string, value, low, high float64) error {
	if value == 0 || value >= low && value <= high {
		return nil
	}
	return locales.New("media.out_of_range").Code("Parameter", name).With("Low", decimal(low, 3)).With("High", decimal(high, 3))
}

// Time is a moment or a length as someone wrote it: 65, "65.5s" or "1:05". Empty means not given.
type Time string

// UnmarshalJSON takes a number or a string.
func (t *Time) UnmarshalJSON(data []byte) error {
	var seconds float64
	if json.Unmarshal(data, &seconds) == nil {
		*t = Time(number(seconds))
		return nil
	}
	return json.Unmarshal(data, (*string)(t))
}

var clockPattern = regexp.MustCompile(`^(?:(?:(\d{1,4}):)?(\d{1,5}):)?(\d{1,7}(?:[.,]\d+)?|\.\d+) ?s?$`)

// Seconds returns the time, or unset if none was given.
func (t Time) Seconds(unset float64) (float64, error) {
	text := strings.TrimSpace(Digits(string(t)))
	if text == "" {
		return unset, nil
	}
	m := clockPattern.FindStringSubmatch(text)
	if m == nil {
		return 0, locales.New("media.bad_time").Code("Text", string(t))
	}
	var total float64
	for _, field := range m[1:] {
		total = total*60 + parseNumber(field)
	}
	return total, nil
}

// Digits rewrites the numbers that Persian, Arabic and Chinese keyboards type as ASCII.
func Digits(text string) string {
	return strings.Map(func(r rune) rune {
		switch r {
		case '\u00a0':
			return ' '
		case '\u200e', '\u200f':
			return -1
		}
		return digits.ASCII(r)
	}, text)
}

// Clock writes seconds as a player shows them, with a fraction only where there is one.
func Clock(seconds float64) string {
	hundredths := int(seconds*100 + 0.5)
	whole := hundredths / 100
	fraction := strings.TrimRight(fmt.Sprintf(".%02d", hundredths%100), "0.")
	if whole >= 3600 {
		return fmt.Sprintf("%d:%02d:%02d%s", whole/3600, whole/60%60, whole%60, fraction)
	}
	return fmt.Sprintf("%d:%02d%s", whole/60, whole%60, fraction)
}
