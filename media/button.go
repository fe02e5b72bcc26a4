package media

import (
	"errors"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remora/locales"
)

// Button offers an edit under a file.
type Button struct {
	// ID is stored with each button that is sent, so it never changes. No two for one kind of file share it.
	ID    string
	Label locales.Text
	// Order orders the buttons under a file, lowest first.
	Order int
	// For are the kinds of file that get it: one file or, with Album, several sent together.
	For               []Kind
	Album, NeedsSound bool
	Preset            Preset
	// Question, if it has a Text, is asked before the edit.
	Question Question
}

// Preset holds the parameters of a step that a button, or the answer to its question, sets.
type Preset struct {
	Operation string  `json:"operation,omitempty"`
	Start     float64 `json:"start,omitempty"`
	End       float64 `json:"end,omitempty"`
	Geometry
	Speed  float64 `json:"speed,omitempty"`
	Format string  `json:"format,omitempty"`
}

// Buttons lists those of every operation.
func Buttons() []Button { return slices.Concat(clipOperations.buttons(), pictureOperations.buttons()) }

// Asks reports whether the question is asked of a file so many seconds long.
func (b Button) Asks(seconds float64) bool {
	return !b.Question.Text.IsZero() && (b.Question.over == 0 || seconds > b.Question.over)
}

// Fill returns the preset with an answer, tapped or typed, for a file so many seconds long.
// If it cannot be understood, the error is the question again.
func (b Button) Fill(answer string, seconds float64) (Preset, error) {
	answer = strings.TrimRight(strings.ToLower(strings.TrimSpace(Digits(answer))), ".!。")
	err := b.Question.read(answer, seconds, &b.Preset)
	if errors.Is(err, errNoAnswer) {
		err = b.Question.Text
	}
	return b.Preset, err
}

// Question asks for a button's missing value. Its Text may use the file's Length.
type Question struct {
	Text locales.Text
	// Answers are offered as buttons. A value may also be typed.
	Answers []Answer
	// over, if set, spares a file that lasts no more seconds than this.
	over float64
	// read gets the answer in lower case, with ASCII digits.
	read func(answer string, seconds float64, into *Preset) error
}

// Answer is a button that stands for typing its Value.
type Answer struct{ Label, Value string }

var errNoAnswer = errors.New("that does not answer the question")

var (
	askRange       = Question{Text: locales.New("edit.ask_range"), read: readRange}
	askRangeIfLong = Question{Text: askRange.Text, read: readRange, over: 20, Answers: []Answer{{"0:00–0:05", "0-5"}, {"0:00–0:10", "0-10"}}}
	askSpeed       = Question{Text: locales.New("edit.ask_speed"), read: readSpeed, Answers: []Answer{{"0.5×", "0.5"}, {"1.5×", "1.5"}, {"2×", "2"}}}
	askAngle       = Question{Text: locales.New("edit.ask_angle"), read: readAngle, Answers: []Answer{{"↺ 90°", "270"}, {"180°", "180"}, {"↻ 90°", "90"}}}
	askSize        = Question{Text: locales.New("edit.ask_size"), read: readSize, Answers: []Answer{{"75%", "75%"}, {"50%", "50%"}, {"25%", "25%"}}}
)

func askFormat(formats ...string) Question {
	q := Question{Text: locales.New("edit.ask_format")}
	for _, format := range formats {
		q.Answers = append(q.Answers, Answer{format, strings.ToLower(format)})
	}
	q.read = func(answer string, _ float64, into *Preset) error {
		into.Format = FormatOf("." + answer)
		if !slices.ContainsFunc(q.Answers, func(a Answer) bool { return a.Value == into.Format }) {
			return errNoAnswer
		}
		return nil
	}
	return q
}

const (
	typedTime   = `(\d+(?::\d+){0,2}(?:[.,]\d+)?) *(?:s|secs?|seconds?|ثانیه|сек|秒)?`
	typedNumber = `(\d+(?:[.,]\d+)?|\.\d+)`
)

var (
	rangePattern = regexp.MustCompile(`^(?:from|از|с|от|de|del|从)? *` + typedTime + `(?: *(?:[-‐–—−~]+|\.\.+|to|until|تا|до|по|a|al|hasta|到|至) *|,? +)(?:` + typedTime + `|end)?$`)
	speedPattern = regexp.MustCompile(`^[x×х]? *` + typedNumber + ` *[x×х倍]?$`)
	anglePattern = regexp.MustCompile(`^(-?\d+) *°?$`)
	sizePattern  = regexp.MustCompile(`^(?:` + typedNumber + ` *[%٪]|(\d{1,5})(?: *[x×х*] *(\d{1,5}))? *(?:px)?)$`)
)

// parseNumber takes a comma for a point. What is not a number is 0.
func parseNumber(text string) float64 {
	value, _ := strconv.ParseFloat(strings.Replace(text, ",", ".", 1), 64)
	return value
}

func readRange(answer string, seconds float64, into *Preset) (err error) {
	m := rangePattern.FindStringSubmatch(answer)
	if m == nil {
		return errNoAnswer
	}
	into.Start, into.End, err = Step{Start: Time(m[1]), End: Time(m[2])}.Span(seconds)
	return err
}

func readSpeed(answer string, _ float64, into *Preset) error {
	if m := speedPattern.FindStringSubmatch(answer); m != nil {
		into.Speed = parseNumber(m[1])
	}
	if into.Speed < 0.25 || into.Speed > 4 {
		return errNoAnswer
	}
	return nil
}

func readAngle(answer string, _ float64, into *Preset) error {
	if m := anglePattern.FindStringSubmatch(answer); m != nil {
		into.Rotate = parseNumber(m[1])
	}
	if into.Rotate == 0 {
		return errNoAnswer
	}
	return nil
}

func readSize(answer string, _ float64, into *Preset) error {
	if m := sizePattern.FindStringSubmatch(answer); m != nil {
		into.Scale, into.Width, into.Height = parseNumber(m[1])/100, int(parseNumber(m[2])), int(parseNumber(m[3]))
	}
	if into.Scale == 0 && into.Width == 0 {
		return errNoAnswer
	}
	return nil
}
