//go:build linux

package soak

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/errands"
)

type counter string

const (
	lostMessages     counter = "lost messages"
	lostEffects      counter = "lost effects"
	repeatedEffects  counter = "repeated effects"
	unapproved       counter = "effects without approval"
	repeatedUnknown  counter = "repeated replies, outcome unknown"
	repeatedKnown    counter = "repeated replies, other"
	setAside         counter = "runs set aside after three kills"
	setAsideEarly    counter = "runs set aside, other"
	toldOfFailure    counter = "requests that failed"
	unknownOutcome   counter = "commands that a kill cut short, and said so"
	metFullDisk      counter = "commands that were running when the disk filled, and said so"
	offeredAgain     counter = "messages unconfirmed twice, and offered again by a button"
	repeatedTwice    counter = "replies repeated more than once"
	crashes          counter = "exits of its own"
	leakedGoroutines counter = "leaked goroutines"
	leakedProcesses  counter = "leaked processes"
	sweptFiles       counter = "temporary files that the daily tidying removed"
	leakedFiles      counter = "leaked temporary files"
)

var (
	allowed   = []counter{repeatedUnknown, offeredAgain, setAside, unknownOutcome, metFullDisk, sweptFiles}
	forbidden = []counter{
		lostMessages, lostEffects, repeatedEffects, unapproved, repeatedKnown, repeatedTwice, setAsideEarly, toldOfFailure,
		crashes, leakedGoroutines, leakedProcesses, leakedFiles,
	}
)

// findings describes each case of each counter.
type findings map[counter][]string

func (f findings) add(c counter, format string, args ...any) {
	f[c] = append(f[c], fmt.Sprintf(format, args...))
}

func (f findings) report(t *testing.T) {
	for _, c := range slices.Concat(forbidden, allowed) {
		t.Logf("%5d %s", len(f[c]), c)
	}
	for _, c := range forbidden {
		if cases := f[c]; len(cases) > 0 {
			t.Errorf("%s:\n%s", c, strings.Join(cases[:min(len(cases), 20)], "\n"))
		}
	}
}

// job is a request, as the person who made it saw it.
type job struct {
	errands.Errand
	name     string
	approved bool
	// notice is what came in place of an answer.
	notice string
	// heard is all that came while the person waited, for a report.
	heard []string
	// kills befell the bot while the person waited.
	kills int
}

// send is a message from the outbox, as the platform first had it.
type send struct {
	text, file, ref string
	// buttons are each a label and an id.
	buttons []string
	press   func(label string)
	life    int64
	// broken means that the bot did not get the platform's whole answer.
	broken bool
}

func (s send) offers(label string) bool {
	return slices.ContainsFunc(s.buttons, func(button string) bool { return strings.Contains(button, label) })
}

// answers returns the outcome, such as "done", if this is the model's last word on a job.
func (s send) answers(name string) string {
	if match := answerShape.FindStringSubmatch(s.text); match != nil && match[2] == name {
		return match[1]
	}
	return ""
}

const (
	setAsideNotice = "I was interrupted three times"
	// sendAgain is offered after two sends of one message have both had an unknown outcome.
	sendAgain = "Send again"
	// menuQuestion answers a file that came with no words.
	menuQuestion = "What shall I do"
)

// givesUp reports whether the bot says that it will not answer the present request.
func (s send) givesUp() bool {
	return s.offers("Try again") || slices.ContainsFunc([]string{setAsideNotice, "That did not work", "I could not download", "The chat's files cannot be used"},
		func(start string) bool { return strings.HasPrefix(s.text, start) })
}

// identity is the same for all copies of a reply. A notice that two requests could get has none.
func (s send) identity() string {
	if !jobName.MatchString(s.text+" "+s.file) && len(s.buttons) == 0 {
		return ""
	}
	return fmt.Sprint(s.text, s.file, s.buttons)
}

// outcome is that of the model's last word. A button's edit has none, and is done when its file comes.
func (j job) outcome(s send) string {
	if j.Tap != "" && j.IsDelivery(j.name, s.text, s.file) {
		return "done"
	}
	return s.answers(j.name)
}

func (j job) ended(outcome string, sends []send) bool {
	return slices.ContainsFunc(sends, func(s send) bool { return j.outcome(s) == outcome })
}

// distinct returns the sends that match, without their copies.
func distinct(sends []send, match func(send) bool) (found []string) {
	for _, s := range sends {
		if match(s) && !s.offers(sendAgain) && !slices.Contains(found, s.identity()) {
			found = append(found, s.identity())
		}
	}
	return found
}

func (j job) deliveries(sends []send) []string {
	return distinct(sends, func(s send) bool { return j.IsDelivery(j.name, s.text, s.file) })
}

// owed reports whether a file, a reminder or news that the model was promised has not come.
func (j job) owed(sends []send) bool {
	return j.Delivery != "" && j.ended("done", sends) && j.deliveries(sends) == nil
}

func nameIn(text string) string { return jobName.FindString(text) }

// history is all that happened in one chat.
type history struct {
	jobs  []job
	sends []send
	// tally has a line for each command that ran, and files the names of the attachments.
	tally, files []string
}

func (f findings) countJobs(h history) {
	traces := map[string]int{}
	for _, trace := range slices.Concat(h.tally, h.files) {
		traces[nameIn(trace)]++
	}
	for _, j := range h.jobs {
		answers := distinct(h.sends, func(s send) bool { return j.outcome(s) != "" })
		wanted := j.Files
		if j.Kind == approval.Kind {
			wanted = 1
		}
		switch done := j.ended("done", h.sends); {
		case len(answers) == 0 && j.notice == "", j.owed(h.sends):
			f.add(lostMessages, "%s, after %q", j.name, j.heard)
		case len(answers) > 1, len(j.deliveries(h.sends)) > 1, traces[j.name] > wanted:
			f.add(repeatedEffects, "%s has %d answers, %d deliveries and %d traces", j.name, len(answers), len(j.deliveries(h.sends)), traces[j.name])
		case done && traces[j.name] < wanted:
			f.add(lostEffects, "%s", j.name)
		case j.Kind == approval.Kind && traces[j.name] > 0 && !j.approved:
			f.add(unapproved, "%s", j.name)
		case done:
		case j.ended("unknown", h.sends) && j.kills > 0:
			f.add(unknownOutcome, "%s", j.name)
		case j.ended("cramped", h.sends):
			f.add(metFullDisk, "%s", j.name)
		case !strings.HasPrefix(j.notice, setAsideNotice):
			f.add(toldOfFailure, "%s %s %v", j.name, j.notice, answers)
		case j.kills >= 3:
			f.add(setAside, "%s", j.name)
		default:
			f.add(setAsideEarly, "%s after %d kills and %q", j.name, j.kills, j.heard)
		}
	}
}

// countRepeats allows one copy straight after a send whose outcome the bot could not know, and one on request.
// The outbox keeps its order, so anything in between shows that the bot had moved on.
func (f findings) countRepeats(sends []send) {
	// Offers and notices go beside the outbox, so only the other sends have a place in its order.
	latest, copies, offers := map[string]int{}, map[string]int{}, 0
	var ordered []send
	for _, s := range sends {
		identity := s.identity()
		copies[identity]++
		if s.offers(sendAgain) && copies[identity] == 1 {
			f.add(offeredAgain, "%.80q", identity)
			offers++
		}
		if identity == "" || s.offers(sendAgain) {
			continue
		}
		before, again := latest[identity]
		i := len(ordered)
		latest[identity], ordered = i, append(ordered, s)
		switch {
		case !again:
		case offers > 0 && (before != i-1 || copies[identity] > 2):
			offers, copies[identity] = offers-1, 1
		case copies[identity] > 2:
			f.add(repeatedTwice, "%.80q", identity)
		case before == i-1 && (ordered[before].broken || ordered[before].life != s.life):
			f.add(repeatedUnknown, "%.80q", identity)
		default:
			f.add(repeatedKnown, "%.80q in lives %d and %d, %d sends apart", identity, ordered[before].life, s.life, i-before)
		}
	}
}

func TestEachBrokenPromiseIsCounted(t *testing.T) {
	said := func(text string, life int64, broken bool) send {
		return send{text: text + " " + lastMark, life: life, broken: broken}
	}
	chat, command := []job{{Errand: talk, name: "talk1x1"}}, []job{{Errand: approval, name: "approval1x1", approved: true}}
	answer, ran := said("done talk1x1 answer1", 1, false), []send{said("done approval1x1 answer1", 1, false)}
	clip := send{file: "encode1x1-trim.mp4"}
	for name, c := range map[string]struct {
		history
		want counter
	}{
		"all is well":        {history{jobs: slices.Concat(chat, command), sends: append(ran, answer), tally: []string{"approval1x1"}}, ""},
		"no answer":          {history{jobs: chat, sends: []send{said("done talk1x12 answer1", 1, false)}}, lostMessages},
		"no reminder":        {history{jobs: []job{{Errand: errandOf("reminder"), name: "reminder1x1"}}, sends: []send{said("done reminder1x1 answer1", 1, false)}}, lostMessages},
		"no clip":            {history{jobs: []job{{Errand: errandOf("encode"), name: "encode1x1"}}, sends: []send{said("done encode1x1 answer1", 1, false)}}, lostMessages},
		"two gifs":           {history{jobs: []job{{Errand: errandOf("gif"), name: "gif1x1"}}, sends: []send{{file: "gif1x1.gif"}, {file: "gif1x1-2.gif"}}}, repeatedEffects},
		"handled twice":      {history{jobs: chat, sends: []send{answer, said("done talk1x1 answer2", 2, false)}}, repeatedEffects},
		"ran twice":          {history{jobs: command, sends: ran, tally: []string{"approval1x1", "approval1x1"}}, repeatedEffects},
		"never ran":          {history{jobs: command, sends: ran}, lostEffects},
		"ran unasked":        {history{jobs: []job{{Errand: approval, name: "approval1x1"}}, sends: ran, tally: []string{"approval1x1"}}, unapproved},
		"copy after a kill":  {history{sends: []send{answer, said("done talk1x1 answer1", 2, false)}}, repeatedUnknown},
		"copy after a cut":   {history{sends: []send{said("done talk1x1 answer1", 1, true), answer}}, repeatedUnknown},
		"copy for no reason": {history{sends: []send{clip, clip}}, repeatedKnown},
		"copy of an old one": {history{sends: []send{answer, clip, said("done talk1x1 answer1", 2, false)}}, repeatedKnown},
		"three kills":        {history{jobs: []job{{notice: setAsideNotice, kills: 3}}}, setAside},
		"two kills":          {history{jobs: []job{{notice: setAsideNotice, kills: 2}}}, setAsideEarly},
		"a failed call":      {history{jobs: chat, sends: []send{said("failed talk1x1 answer1", 1, false)}}, toldOfFailure},
		"unknown, no kill":   {history{jobs: chat, sends: []send{said("unknown talk1x1 answer1", 1, false)}}, toldOfFailure},
		"an apology":         {history{jobs: []job{{notice: "That did not work"}}}, toldOfFailure},
	} {
		f := findings{}
		f.countJobs(c.history)
		f.countRepeats(c.sends)
		if c.want == "" && len(f) > 0 || c.want != "" && (len(f) != 1 || len(f[c.want]) != 1) {
			t.Errorf("%s: found %v, want one of %q", name, f, c.want)
		}
	}
	f, cut := findings{}, said("done talk1x1 answer1", 1, true)
	f.countRepeats([]send{cut, cut, cut})
	if len(f[repeatedTwice]) != 1 {
		t.Errorf("a third copy: found %v", f)
	}
}
