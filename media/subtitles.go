package media

import (
	"cmp"
	"context"
	"fmt"
	"html"
	"io"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"remora/locales"
)

const mostSubtitleBytes = 4 << 20

// Subtitles asks for cues to be added to a video.
type Subtitles struct {
	// Name is what messages call Source, which is SRT or WebVTT.
	Name   string
	Source io.Reader
	// Encoding is that of a Source which is not Unicode, such as windows-1251.
	Encoding string
	// Burn draws them into the picture; else they are a track that players can switch off.
	Burn     bool
	FontSize int
}

var subtitleCodecs = map[string]string{"mp4": "mov_text", "mov": "mov_text", "mkv": "srt", "webm": "webvtt"}

// Subtitle returns a video with subtitles. An empty format means MP4.
func (j *Job) Subtitle(ctx context.Context, in File, subs Subtitles, format string) (File, error) {
	cues, err := readCues(subs.Name, subs.Source, subs.Encoding)
	if err != nil {
		return File{}, err
	}
	if in, err = j.chooseSound(ctx, in); err != nil {
		return File{}, err
	}
	p, err := planEdit(in, nil, format)
	if err != nil {
		return File{}, err
	}
	if !p.picture {
		return File{}, p.in.noPicture()
	}
	var shown []cue
	for _, q := range cues {
		if q.from < in.Duration {
			shown = append(shown, cue{q.from, min(q.to, in.Duration+1), q.text})
		}
	}
	switch {
	case len(shown) == 0:
		return File{}, pastEnd(cues[0].from, in.Duration)
	case subs.Burn:
		err = p.drawText(Caption{FontSize: subs.FontSize}, 1, shown...)
	case subtitleCodecs[p.format] == "":
		err = badFormat(p.format, subtitleCodecs)
	default:
		var srt strings.Builder
		for i, q := range shown {
			srt.WriteString(SRTCue(i+1, q.from, min(q.to, in.Duration), q.text))
		}
		p.track = "track.srt"
		p.scripts = append(p.scripts, sideFile{name: p.track, content: srt.String()})
	}
	if err != nil {
		return File{}, err
	}
	return j.produce(ctx, p, in)
}

var (
	cueTimes = regexp.MustCompile(`^\s*([\d:.,]+)\s*-+>\s*([\d:.,]+)`)
	// cueMarkup is the styling that subtitle files carry. Any other bracket is text.
	cueMarkup = regexp.MustCompile(`(?i)</?(?:[biu]|font|c|v|lang)(?:[ .][^<>]*)?>|<\d[\d:.]+>|\{\\an?\d+\}`)
	cueNumber = regexp.MustCompile(`\n\s*\d+\s*$`)
)

func readCues(name string, source io.Reader, charset string) ([]cue, error) {
	named, err := encoding.Nop, error(nil)
	if charset != "" {
		if named, err = htmlindex.Get(charset); err != nil {
			return nil, locales.New("clip.bad_encoding").Code("Encoding", charset)
		}
	}
	data, err := io.ReadAll(io.LimitReader(transform.NewReader(source, unicode.BOMOverride(named.NewDecoder())), mostSubtitleBytes+1))
	switch {
	case err != nil:
		return nil, err
	case len(data) > mostSubtitleBytes:
		return nil, noCues(name)
	case !utf8.Valid(data):
		return nil, locales.New("media.not_utf8").File("Name", name)
	}
	var cues []cue
	open := false
	for line := range strings.SplitSeq(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n") {
		m := cueTimes.FindStringSubmatch(Digits(line))
		switch {
		case m != nil:
			from, errFrom := Time(m[1]).Seconds(0)
			to, errTo := Time(m[2]).Seconds(0)
			if err := cmp.Or(errFrom, errTo); err != nil {
				return nil, err
			}
			if open {
				// With no blank line before this cue, its number ended up in the last one's text.
				cues[len(cues)-1].text = cueNumber.ReplaceAllString(cues[len(cues)-1].text, "")
			}
			cues = append(cues, cue{from: from, to: to})
			open = true
		case strings.TrimSpace(line) == "":
			open = open && cues[len(cues)-1].text == ""
		case open:
			cues[len(cues)-1].text += "\n" + strings.TrimSpace(line)
		}
	}
	var kept []cue
	for _, q := range cues {
		q.text = strings.TrimSpace(html.UnescapeString(cueMarkup.ReplaceAllString(q.text, "")))
		if q.text != "" && q.to > q.from {
			kept = append(kept, q)
		}
	}
	if len(kept) == 0 {
		return nil, noCues(name)
	}
	return kept, nil
}

func noCues(name string) error { return locales.New("media.no_cues").File("Name", name) }

// SRTCue writes the nth cue of a subtitle file. Its times are in seconds.
func SRTCue(n int, from, to float64, text string) string {
	stamp := func(seconds float64) string {
		ms := int(math.Round(seconds * 1000))
		return fmt.Sprintf("%02d:%02d:%02d,%03d", ms/3_600_000, ms/60_000%60, ms/1000%60, ms%1000)
	}
	return fmt.Sprintf("%d\n%s --> %s\n%s\n\n", n, stamp(from), stamp(to), text)
}
