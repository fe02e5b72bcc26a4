package agent

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"remora/approvals"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
)

const (
	// A run is looping once a round of calls has had the same results this often among the latest,
	sameResults = 4
	// or all the latest rounds made the same calls, whatever came of them.
	roundsKept = 10
)

// noteRound remembers the finished round of calls, and reports whether the run is going in circles.
func (t *turn) noteRound() bool {
	run := t.conv.Run
	calls, results := sha256.New(), sha256.New()
	for _, call := range run.Calls {
		fmt.Fprintf(calls, "%q%q", call.Name, strings.Join(strings.Fields(call.Args), ""))
		fmt.Fprintf(results, "%q", call.Result)
	}
	round := store.Round{Calls: fmt.Sprintf("%.6x", calls.Sum(nil)), Results: fmt.Sprintf("%.6x", results.Sum(nil))}
	run.Rounds = append(run.Rounds[max(0, len(run.Rounds)-roundsKept+1):], round)
	identical, alike := 0, 0
	for _, earlier := range run.Rounds {
		if earlier == round {
			identical++
		}
		if earlier.Calls == round.Calls {
			alike++
		}
	}
	return identical >= sameResults || alike == roundsKept
}

const (
	buildFirst = "The user was not shown this question. Choose sensible defaults and build a first version; they can change it afterwards."
	// A longer request is a specification, and questions about it are earned.
	longestBrief = 1500
)

// shouldBuildFirst reports whether a request plainly asks for something to be built,
// so that the model's first question is turned back. It is called before the request is recorded.
func (t *turn) shouldBuildFirst(tx *store.Tx, request *store.Request) bool {
	text := strings.ToLower(transcript.Message{Parts: request.Parts}.Text())
	if request.Terms.Origin != store.FromMessage || approvals.Mode(t.settings.Mode) == approvals.Plan || utf8.RuneCountInString(text) > longestBrief {
		return false
	}
	builds := func(lang string) bool {
		return mentions(text, locales.New("build.verbs").Plain(lang)) && mentions(text, locales.New("build.things").Plain(lang))
	}
	if !builds(t.settings.Language) && !builds(locales.English) {
		return false
	}
	return !slices.ContainsFunc(store.History.Newest(tx, t.name, 1), func(last store.Entry[transcript.Message]) bool {
		return last.Seq > t.conv.Base && last.Value.Role == transcript.Assistant && isQuestion(last.Value.Text())
	})
}

// mentions looks for whole words, except in Chinese, which has no spaces between them.
func mentions(text, list string) bool {
	spaced := " " + strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) }), " ") + " "
	for word := range strings.SplitSeq(list, ",") {
		word = strings.TrimSpace(word)
		first, _ := utf8.DecodeRuneInString(word)
		if strings.Contains(spaced, " "+word+" ") || unicode.Is(unicode.Han, first) && strings.Contains(text, word) {
			return true
		}
	}
	return false
}

func isQuestion(text string) bool {
	last, _ := utf8.DecodeLastRuneInString(strings.TrimRight(text, " \n*_"))
	return strings.ContainsRune("?؟？", last)
}

// onlyQuestions reports whether a reply is a list of questions, with at most a line around it each side.
func onlyQuestions(text string) bool {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool { return strings.TrimSpace(line) == "" })
	questions := 0
	for i, line := range lines {
		if strings.ContainsAny(line, "?؟？") {
			questions++
		} else if i != 0 && i != len(lines)-1 {
			return false
		}
	}
	return questions >= 2
}
