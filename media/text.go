package media

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/image/colornames"

	"remora/locales"
)

// Text is drawn by libass, from a script: unlike drawtext it orders and joins
// right-to-left letters and falls back to other fonts, and the words never
// become part of a filter.

// Caption is the part of a step that draws text.
type Caption struct {
	Text     string `json:"text,omitempty" max:"2000"`
	FontSize int    `json:"font_size,omitempty" jsonschema:"pixels; fits the frame by default"`
	Position string `json:"position,omitempty" jsonschema:"top, center, bottom, or a corner such as top-left"`
	Color    string `json:"color,omitempty" jsonschema:"a name or #rrggbb"`
}

// cue is text that shows from one moment to another, in seconds.
type cue struct {
	from, to float64
	text     string
}

// forever outlasts any clip.
const forever = 9 * 3600 * 10

// alignments are laid out as on a numeric keypad.
var alignments = map[string]int{
	"topleft": 7, "top": 8, "topcenter": 8, "topright": 9,
	"left": 4, "center": 5, "centre": 5, "middle": 5, "right": 6,
	"bottomleft": 1, "bottom": 2, "bottomcenter": 2, "bottomright": 3,
}

var separators = strings.NewReplacer("-", "", "_", "", " ", "")

func alignment(position string) (int, error) {
	if n, ok := alignments[separators.Replace(strings.ToLower(position))]; ok {
		return n, nil
	}
	return 0, locales.New("media.bad_position").Code("Position", position)
}

// rgb reads a colour's name or its hexadecimal form.
func rgb(name string) (r, g, b uint8, err error) {
	key := separators.Replace(strings.ToLower(name))
	if c, ok := colornames.Map[key]; ok {
		return c.R, c.G, c.B, nil
	}
	code := strings.TrimPrefix(strings.TrimPrefix(key, "#"), "0x")
	if len(code) == 3 {
		code = string([]byte{code[0], code[0], code[1], code[1], code[2], code[2]})
	}
	if c, err := hex.DecodeString(code); err == nil && len(c) == 3 {
		return c[0], c[1], c[2], nil
	}
	return 0, 0, 0, locales.New("media.bad_color").Code("Color", name)
}

// drawText draws cues in a caption's style. Opacity is from 0 to 1.
func (c *canvas) drawText(style Caption, opacity float64, cues ...cue) error {
	align, errPosition := alignment(cmp.Or(style.Position, "bottom"))
	r, g, b, errColor := rgb(cmp.Or(style.Color, "white"))
	if err := cmp.Or(errPosition, errColor, checkRange("font_size", float64(style.FontSize), 4, 2000)); err != nil {
		return err
	}
	longest, drawable := 1, false
	var leftOut []string
	for _, q := range cues {
		longest = max(longest, utf8.RuneCountInString(q.text))
		leftOut = append(leftOut, undrawable.FindAllString(q.text, -1)...)
		drawable = drawable || strings.ContainsFunc(undrawable.ReplaceAllString(q.text, ""), func(r rune) bool {
			return unicode.In(r, unicode.L, unicode.N, unicode.P, unicode.S)
		})
	}
	if len(leftOut) > 0 && !drawable {
		return locales.New("media.only_emoji").With("Emoji", listEmoji(leftOut))
	}
	w, h := float64(c.width), float64(c.height)
	// By default the longest cue covers at most about a third of the picture.
	size := cmp.Or(float64(style.FontSize), min(min(w, h)/15, math.Sqrt(w*h/3/float64(longest))))
	margin := int(min(w, h) / 20)
	outline, seeThrough := "000000", int(255*(1-opacity))
	if 3*int(r)+6*int(g)+int(b) < 600 {
		outline = "FFFFFF"
	}
	var script strings.Builder
	fmt.Fprintf(&script, "[Script Info]\nScriptType: v4.00+\nPlayResX: %d\nPlayResY: %d\nScaledBorderAndShadow: yes\nYCbCr Matrix: None\n", c.width, c.height)
	script.WriteString("[V4+ Styles]\nFormat: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, Bold, ScaleX, ScaleY, BorderStyle, Outline, Alignment, MarginL, MarginR, MarginV, Encoding\n")
	// libass's size is a whole line's height. The encoding -1 takes each line's direction from its letters.
	const lineHeight = 1.36
	fmt.Fprintf(&script, "Style: Default,Noto Sans,%.1f,&H%02X%02X%02X%02X,&H%02X%s,1,100,100,1,%.1f,%d,%[10]d,%[10]d,%[10]d,-1\n",
		size*lineHeight, seeThrough, b, g, r, seeThrough, outline, max(1, size/14), align, margin)
	script.WriteString("[Events]\nFormat: Layer, Start, End, Style, Text\n")
	for _, q := range cues {
		fmt.Fprintf(&script, "Dialogue: 0,%s,%s,Default,%s\n", scriptTime(q.from), scriptTime(q.to), scriptText(q.text, int((w-2*float64(margin))/(0.7*size))))
	}
	name := fmt.Sprintf("text%d.ass", len(c.scripts))
	c.scripts = append(c.scripts, sideFile{name: name, content: script.String(), leftOut: leftOut})
	c.toneMap()
	c.add("ass=%s:shaping=complex:alpha=1", name)
	return nil
}

func scriptTime(seconds float64) string {
	n := int(math.Floor(seconds*100 + 1e-6))
	return fmt.Sprintf("%d:%02d:%02d.%02d", n/360000, n/6000%60, n/100%60, n%100)
}

// mayBreak is a space of no width. libass wraps only at spaces, which Chinese does not have.
const mayBreak = `{\fscx0} {\fscx100}`

var words = regexp.MustCompile(`\n|[^\S\n]+|\S+`)

// undrawable matches the skin tones and newer emoji that exist only in colour fonts, which libass would draw as boxes.
var undrawable = regexp.MustCompile(`[\x{1F3FB}-\x{1F3FF}\x{1F900}-\x{1FAFF}]`)

func listEmoji(emoji []string) string {
	distinct := slices.Compact(slices.Sorted(slices.Values(emoji)))
	return strings.Join(distinct, " ")
}

// Lost says what could not be drawn on a file, or is zero.
func (f File) Lost() locales.Text {
	if len(f.leftOut) == 0 {
		return locales.Text{}
	}
	return locales.New("media.emoji_left_out").With("Emoji", listEmoji(f.leftOut))
}

// scriptEscapes follows a backslash with a word joiner, which keeps it from escaping the next letter.
var scriptEscapes = map[rune]string{'\n': `\N`, '\\': "\\\u2060", '{': `\{`, '}': `\}`}

// scriptText escapes text, and lets it wrap between Chinese characters and inside a word too long for a line.
func scriptText(text string, lineRunes int) string {
	var out strings.Builder
	for _, word := range words.FindAllString(strings.TrimSpace(undrawable.ReplaceAllString(strings.ReplaceAll(text, "\r", ""), "")), -1) {
		tooLong := utf8.RuneCountInString(word) > lineRunes
		var last rune
		for _, r := range word {
			if last != 0 && breaksBetween(last, r, tooLong) {
				out.WriteString(mayBreak)
			}
			last = r
			switch {
			case scriptEscapes[r] != "":
				out.WriteString(scriptEscapes[r])
			case unicode.IsControl(r):
				out.WriteByte(' ')
			default:
				out.WriteRune(r)
			}
		}
	}
	return out.String()
}

func breaksBetween(a, b rune, tooLong bool) bool {
	wide := func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana) }
	switch {
	case unicode.In(a, unicode.Ps, unicode.Pi, unicode.Cf, unicode.Arabic), unicode.In(b, unicode.Mark, unicode.Cf, unicode.Arabic):
		return false
	case unicode.IsPunct(b) && !unicode.In(b, unicode.Ps, unicode.Pi):
		return false
	}
	return wide(a) || wide(b) || tooLong && !unicode.IsSpace(a)
}
