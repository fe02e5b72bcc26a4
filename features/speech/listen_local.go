package speech

import (
	"context"
	"math"
	"regexp"
	"slices"
	"sort"
	"strings"

	"remora/internal/localmodel"
	"remora/media"
)

const (
	// longestWindow is what Whisper hears at once, less a margin, in seconds.
	longestWindow = 29
	// surround is how much of the pause on each side of a voice it is given.
	surround = 0.25
	// reach is how far a stretch's first or last word is extended to cover it.
	reach = 0.4
)

// prompts set Whisper an example, without which it leaves out filler words. The Chinese one also asks for simplified characters.
var prompts = map[string]string{
	"en": "Um, so, uh, here is the thing. It works. Uh, I think, um, that is all.",
	"es": "Eh, bueno, em, esta es la idea. Funciona. Eh, creo que eso es todo.",
	"ru": "Э-э, ну, эм, вот в чём дело. Это работает. Э-э, кажется, это всё.",
	"zh": "嗯，是这样的。呃，我觉得这个没问题。",
}

// hearRequest is what hear.py takes.
type hearRequest struct {
	FindVoice bool              `json:"find_voice,omitempty"`
	Language  string            `json:"language,omitempty"`
	Usual     string            `json:"usual,omitempty"`
	Prompts   map[string]string `json:"prompts,omitempty"`
}

// listenLocally gives Whisper only the stretches that have a voice, since over silence it makes words up.
func (l listener) listenLocally(ctx context.Context, file media.File, want wanted) (heard Transcript, err error) {
	if err := localmodel.Check(l.whisper); err != nil {
		return heard, err
	}
	sound, err := decode(ctx, l.job, file)
	if err != nil {
		return heard, err
	}
	voiced, err := l.findVoice(ctx, sound)
	if err != nil {
		return heard, err
	}
	request := hearRequest{Language: want.language, Usual: l.language, Prompts: prompts}
	if want.message {
		request.Prompts = map[string]string{"zh": prompts["zh"]}
	}
	all, report := windows(voiced, sound.length()), l.job.Meter()
	for i, w := range all {
		data, err := sound.read(w.heard...)
		if err != nil {
			return heard, err
		}
		var reply media.Speech
		if _, err := l.whisper.Call(ctx, request, data, &reply); err != nil {
			return heard, err
		}
		request.Language = reply.Language
		heard.Words = append(heard.Words, w.place(reply.Words)...)
		report(float64(i+1) / float64(len(all)))
	}
	settleJoins(heard.Words, sound)
	// Laughter or music that is nearly as loud as the voice is no pause.
	const nearly, least = 8, 0.4
	heard.Language, heard.Sounding = request.Language, slices.Concat(voiced, sound.louderThan(sound.level(0.5, voiced...)-nearly, least))
	heard.Text = media.Join(heard.Words)
	return heard, nil
}

func (l listener) findVoice(ctx context.Context, sound *sound) (voiced []stretch, err error) {
	const longest = 90 // seconds
	for _, part := range sound.split(longest) {
		data, err := sound.read(part)
		if err != nil {
			return nil, err
		}
		var reply struct{ Voiced []stretch }
		if _, err := l.whisper.Call(ctx, hearRequest{FindVoice: true}, data, &reply); err != nil {
			return nil, err
		}
		for _, found := range reply.Voiced {
			voiced = append(voiced, stretch{part[0] + found[0], part[0] + found[1]})
		}
	}
	return voiced, nil
}

// window is stretches of voice that are heard together, each with some of the pause around it.
type window struct{ voiced, heard []stretch }

// windows shares the voice evenly among the fewest windows, since Whisper makes words up for a scrap that is left over.
func windows(voiced []stretch, length float64) []window {
	fewest := len(fillWindows(voiced, length, longestWindow))
	most := sort.Search(longestWindow, func(most int) bool { return len(fillWindows(voiced, length, float64(most))) <= fewest })
	return fillWindows(voiced, length, float64(most))
}

func fillWindows(voiced []stretch, length, most float64) (all []window) {
	filled := math.Inf(1)
	for i, voice := range voiced {
		heard := stretch{max(0, voice[0]-surround), min(length, voice[1]+surround)}
		if i > 0 {
			heard[0] = max(heard[0], (voiced[i-1][1]+voice[0])/2)
		}
		if i+1 < len(voiced) {
			heard[1] = min(heard[1], (voice[1]+voiced[i+1][0])/2)
		}
		if filled += heard[1] - heard[0]; filled > most {
			all, filled = append(all, window{}), heard[1]-heard[0]
		}
		w := &all[len(all)-1]
		w.voiced, w.heard = append(w.voiced, voice), append(w.heard, heard)
	}
	return all
}

// place moves words from the window's time to the recording's. Whisper lets a word take in
// the pause before it, so each is held to the stretch of voice that it overlaps most.
func (w window) place(words []media.Word) (placed []media.Word) {
	first := 0
	var homes []int
	for _, word := range whole(words) {
		if !strings.ContainsFunc(word.Text, isLetterOrDigit) {
			if len(placed) > 0 {
				placed[len(placed)-1].Text += word.Text
			}
			continue
		}
		best, most, played := word, math.Inf(-1), 0.0
		for i, voice := range w.voiced {
			shift := w.heard[i][0] - played
			played += w.heard[i][1] - w.heard[i][0]
			from, to := max(voice[0], word.Start+shift), min(voice[1], word.End+shift)
			if i >= first && to-from > most {
				from = min(from, voice[1])
				first, most, best.Start, best.End = i, to-from, from, max(from, to)
			}
		}
		placed, homes = append(placed, best), append(homes, first)
	}
	for i, home := range homes {
		word, voice := &placed[i], w.voiced[home]
		if (i == 0 || homes[i-1] != home) && word.Start-voice[0] < reach {
			word.Start = voice[0]
		}
		if (i+1 == len(homes) || homes[i+1] != home) && voice[1]-word.End < reach {
			word.End = voice[1]
		}
	}
	return placed
}

// whole joins the words that Whisper splits at a mark, such as "$19" and ".99", so that no cut or highlight parts them.
func whole(words []media.Word) (joined []media.Word) {
	for _, word := range words {
		if last := len(joined) - 1; last >= 0 && restOfWord.MatchString(word.Text) {
			joined[last].Text, joined[last].End = joined[last].Text+word.Text, word.End
		} else {
			joined = append(joined, word)
		}
	}
	return joined
}

var restOfWord = regexp.MustCompile(`^[-.,:/'’&][\d\p{Latin}\p{Cyrillic}]`)

// settleJoins moves the join of words that run together to the quietest moment near it, where a cut is least heard.
func settleJoins(words []media.Word, sound *sound) {
	const near = 0.03 // seconds
	for i := range words {
		if b := &words[i]; i > 0 && b.Start-words[i-1].End < tick {
			a := &words[i-1]
			a.End = sound.quietest(max(a.Start, b.Start-near), max(a.Start, min((b.Start+b.End)/2, b.Start+near)))
			b.Start, b.End = a.End, max(a.End, b.End)
		}
	}
	for i := range words {
		words[i].Start, words[i].End = math.Round(words[i].Start*100)/100, math.Round(words[i].End*100)/100
	}
}
