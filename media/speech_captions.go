package media

import (
	"cmp"
	"fmt"
	"image/color"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"remora/locales"
)

// captionStyle is a look for spoken words.
type captionStyle struct {
	// size is the letters' share of the frame's shorter side, and lines how many lines of words show at once.
	size, lines float64
	// lit reports whether a word has the colour while another, counted alike, is spoken.
	lit             func(word, spoken int) bool
	colour          string
	boxed, capitals bool
}

func onlySpoken(word, spoken int) bool { return word == spoken }

var captionStyles = map[string]captionStyle{
	"bold":    {size: 1.0 / 14, lines: 1.15, lit: onlySpoken, colour: "#ffe14d"},
	"box":     {size: 1.0 / 17, lines: 1, lit: onlySpoken, colour: "#6ee7ff", boxed: true},
	"karaoke": {size: 1.0 / 16, lines: 1.7, lit: func(word, spoken int) bool { return word <= spoken }, colour: "#5dff8f"},
	"word":    {size: 1.0 / 10, colour: "white", capitals: true},
	"plain":   {size: 1.0 / 21, lines: 1.8, colour: "white"},
}

// checkCaptions refuses a look that cannot be drawn, and words that a cut has left none of.
func checkCaptions(p *plan, s *Step) error {
	if p.in.AudioCodec == "" {
		return p.in.noSound()
	}
	_, err := s.newLabel(p.width, p.height, 1)
	return cmp.Or(err, p.followsWords())
}

// captionArea returns the margins that keep words clear of a player's controls. Those of an
// upright video cover its top seventh, its bottom quarter, and a strip on the right.
func (p *plan) captionArea(align int) (side, edge int) {
	_, row := gridPlace(align)
	switch upright := 2*p.height > 3*p.width; {
	case p.round:
		return p.width * 16 / 100, p.height * 17 / 100
	case upright && row == 0:
		return p.width * 13 / 100, p.height * 16 / 100
	case upright:
		return p.width * 13 / 100, p.height * 27 / 100
	}
	return p.width * 7 / 100, p.height * 13 / 100
}

func scriptColour(c color.NRGBA) string { return fmt.Sprintf("&H%02X%02X%02X&", c.B, c.G, c.R) }

// drawCaptions draws the words that are heard, a few at a time.
func drawCaptions(p *plan, s *Step) {
	p.usesTime = true
	if s.speech == nil {
		return
	}
	words := p.place(s.speech.WithoutFillers())
	if words == nil {
		p.notes = append(p.notes, locales.New("generation.no_speech").File("Name", p.in.Name))
		return
	}
	style, caption := captionStyles[cmp.Or(s.Style, "bold")], s.Caption
	caption.Color = cmp.Or(caption.Color, style.colour)
	look, _ := caption.newLabel(p.width, p.height, 1) // checkCaptions has passed it
	if s.FontSize == 0 {
		look.size = style.size * float64(min(p.width, p.height))
	}
	ink, outline := white, color.NRGBA{}
	// A word whose time is only guessed is not pointed at.
	if style.lit == nil || s.speech.Rough {
		if style.lit = nil; s.Color != "" {
			ink, outline = look.ink, look.outline()
		}
	}
	side, edge := p.captionArea(look.align)
	const letterWidth, longestLine = 0.56, 36
	line := min(longestLine, float64(p.width-2*side)/(letterWidth*look.size))
	border, thickness := 1, look.size/11
	if style.boxed {
		border, thickness = 4, look.size/4
	}
	script := "Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, BackColour, Bold, ScaleX, ScaleY, BorderStyle, Outline, Shadow, Alignment, MarginL, MarginR, MarginV, Encoding\n"
	for _, raised := range []bool{false, true} {
		align := look.align
		if raised {
			align = alignments["top"]
		}
		_, edge := p.captionArea(align)
		script += fmt.Sprintf("Style: %s,%s,%.1f,%s,%s,&H30000000,1,100,100,%d,%.1f,%.1f,%d,%d,%[10]d,%d,-1\n",
			styleNames[raised], fontFor(Join(s.speech.Words)), look.size*lineHeight, scriptColour(ink), scriptColour(outline), border, max(1, look.size/11), float64(border/4)*thickness, align, side, edge)
	}
	script += "[Events]\nFormat: Layer, Start, End, Style, Text\n"
	const pause, leastColumns = 0.35, 4
	groups := Group(words, max(leastColumns, int(line*style.lines)), pause, style.lines < 1.5)
	raised := make([]bool, len(groups))
	if s.Position == "" {
		_, top := p.captionArea(alignments["top"])
		floor, tall := float64(p.height-edge), max(1, math.Ceil(style.lines))*look.size*lineHeight
		raised = raise(groups, p.faces(), band{floor - tall, floor}, band{float64(top), float64(top) + tall})
	}
	p.addScript(script+style.events(groups, raised, scriptColour(look.ink), int(line), directionMark(s.speech.Words)), nil)
}

// styleNames are the script's for words in their usual place, and for those that are raised.
var styleNames = map[bool]string{false: "Default", true: "Raised"}

func readsLeftward(r rune) bool { return unicode.In(r, unicode.Arabic, unicode.Hebrew) }

// directionMark gives lines the direction of the whole speech. One would take that of its first letter, which may be a foreign name's.
func directionMark(words []Word) rune {
	// Persian takes in more Latin words than English does Persian ones.
	if others := slices.DeleteFunc(slices.Clone(words), func(w Word) bool { return strings.ContainsFunc(w.Text, readsLeftward) }); 3*len(others) <= 2*len(words) {
		return '\u200f'
	}
	return '\u200e'
}

// shownUntil returns when one of the groups goes.
func shownUntil(groups [][]Word, g int) float64 {
	const linger = 0.35 // seconds
	end := groups[g][len(groups[g])-1].End + linger
	if g+1 < len(groups) {
		return min(end, groups[g+1][0].Start)
	}
	return end
}

// events writes a line for each look that each group has.
func (style captionStyle) events(groups [][]Word, raised []bool, colour string, line int, direction rune) string {
	var script strings.Builder
	for g, group := range groups {
		for spoken, word := range group {
			until := shownUntil(groups, g)
			if style.lit != nil && spoken+1 < len(group) {
				until = group[spoken+1].Start
			}
			fmt.Fprintf(&script, "Dialogue: 0,%s,%s,%s,%s\n", scriptTime(word.Start), scriptTime(until), styleNames[raised[g]], style.text(group, spoken, colour, line, direction))
			if style.lit == nil {
				break
			}
		}
	}
	return script.String()
}

func (style captionStyle) text(group []Word, spoken int, colour string, line int, direction rune) string {
	var out strings.Builder
	if strings.ContainsFunc(Join(group), readsLeftward) {
		out.WriteRune(direction)
	}
	var last rune
	for i, word := range group {
		text := word.Text
		if style.capitals {
			text = strings.ToUpper(text)
		}
		if i+1 == len(group) && style.lines < 1.5 {
			text = strings.TrimRight(text, ".,،。，、")
		}
		if first, _ := utf8.DecodeRuneInString(text); i > 0 && unicode.IsSpace(first) {
			out.WriteByte(' ')
		} else if i > 0 && breaksBetween(last, first, false) {
			out.WriteString(mayBreak)
		}
		last, _ = utf8.DecodeLastRuneInString(text)
		if text = scriptText(text, line); style.lit != nil && style.lit(i, spoken) {
			text = `{\c` + colour + `}` + text + `{\c}`
		}
		out.WriteString(text)
	}
	return out.String()
}
