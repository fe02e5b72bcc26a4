package studio

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remora/locales"
	"remora/media"
)

// longestValue tells a mistyped value from a sentence that begins with a number, in characters.
const longestValue = 24

func normal(typed string) string {
	return strings.TrimRight(strings.ToLower(strings.TrimSpace(media.Digits(typed))), ".!。")
}

const (
	moment  = `(\d+(?::\d+){0,2}(?:[.,]\d+)?) *(?:s|secs?|seconds?|ثانیه|сек|秒)?`
	decimal = `(\d+(?:[.,]\d+)?|\.\d+)`
)

var (
	rangePattern = regexp.MustCompile(`^(?:from|از|с|от|de|del|从)? *` + moment + `(?: *(?:[-‐–—−~]+|\.\.+|to|until|تا|до|по|a|al|hasta|到|至) *|,? +)(?:` + moment + `|end)?$`)
	speedPattern = regexp.MustCompile(`^[x×х]? *` + decimal + ` *[x×х倍]?$`)
	anglePattern = regexp.MustCompile(`^(-?\d+) *°?$`)
	sizePattern  = regexp.MustCompile(`^(?:` + decimal + ` *[%٪]|(\d{1,5})(?: *[x×х*] *(\d{1,5}))? *(?:px)?)$`)
)

// parse reads a number that a pattern has matched; an empty one is zero.
func parse(number string) float64 {
	value, _ := strconv.ParseFloat(strings.Replace(number, ",", ".", 1), 64)
	return value
}

func readRange(about subject, value string, into *arguments) (err error) {
	m := rangePattern.FindStringSubmatch(value)
	if m == nil {
		return locales.New("onetap.ask_range")
	}
	into.Start, into.End, err = media.Step{Start: media.Time(m[1]), End: media.Time(m[2])}.Span(about.Seconds)
	return err
}

func readSpeed(_ subject, value string, into *arguments) error {
	if m := speedPattern.FindStringSubmatch(value); m != nil {
		into.Speed = parse(m[1])
	}
	if into.Speed < 0.25 || into.Speed > 4 {
		return locales.New("onetap.ask_speed")
	}
	return nil
}

func readAngle(_ subject, value string, into *arguments) error {
	if m := anglePattern.FindStringSubmatch(value); m != nil {
		into.Rotate = parse(m[1])
	}
	if into.Rotate == 0 {
		return locales.New("onetap.ask_angle")
	}
	return nil
}

func readSize(_ subject, value string, into *arguments) error {
	if m := sizePattern.FindStringSubmatch(value); m != nil {
		into.Scale, into.Width, into.Height = parse(m[1])/100, int(parse(m[2])), int(parse(m[3]))
	}
	if into.Scale == 0 && into.Width == 0 {
		return locales.New("onetap.ask_size")
	}
	return nil
}

func conversion(formats ...string) edit {
	e := edit{label: locales.New("onetap.convert"), args: arguments{Operation: "convert"}, question: locales.New("onetap.ask_format")}
	for _, format := range formats {
		e.answers = append(e.answers, answer{format, strings.ToLower(format)})
	}
	e.read = func(_ subject, value string, into *arguments) error {
		into.Format = media.FormatOf("." + value)
		if !slices.ContainsFunc(e.answers, func(a answer) bool { return a.value == into.Format }) {
			return e.question
		}
		return nil
	}
	return e
}
