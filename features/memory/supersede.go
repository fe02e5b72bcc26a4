package memory

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// singleValued matches a folded statement about something that has one value, and captures the subject and the value.
// A rule as wide as "same subject" would let "my sister is vegan" erase "my sister is a doctor".
var singleValued = sync.OnceValue(func() *regexp.Regexp {
	const (
		single = `favou?rite|preferred|default|name|birthday|address|email|number|time ?zone|favorit[oa]|nombre|cumpleanos|direccion`
		place  = `lives? in|works? (?:at|for)|viv[oe] en|trabaj[oa] en|жив(?:у|ет) в|работа(?:ю|ет) в|зовут`
	)
	return regexp.MustCompile(`^(.*? (?:` + single + `)(?: \S+)*? (?:is|es) |.*? (?:` + place + `) |.*?(?:住在|名字[是叫]|生日是|最喜欢的.+?是))(.+)$`)
})

// These are folded.
var (
	negations = strings.Fields("not no never dont doesnt longer anymore nunca ya не больше")
	padding   = strings.Fields("a an the do does now also el la")
	joiners   = strings.Fields("and but y pero и но")
)

// repeats reports whether two folded notes say the same.
func repeats(a, b string) bool { return slices.Equal(keyWords(a, padding), keyWords(b, padding)) }

// contradicts reports whether a folded note plainly makes an older one untrue, and loses nothing else by replacing it.
func contradicts(newer, older string) bool {
	neutral := slices.Concat(padding, negations)
	if negated(newer) != negated(older) && slices.Equal(keyWords(newer, neutral), keyWords(older, neutral)) {
		return true
	}
	now, before := singleValued().FindStringSubmatch(newer), singleValued().FindStringSubmatch(older)
	if now == nil || before == nil || !repeats(now[1], before[1]) {
		return false
	}
	value := strings.Fields(before[2])
	return len(value) <= 3 && len(before[2]) <= 32 &&
		!slices.ContainsFunc(slices.Concat(value, strings.Fields(now[2])), func(word string) bool {
			return slices.Contains(joiners, word) || slices.Contains(negations, word)
		})
}

func negated(words string) bool { return len(keyWords(words, negations)) < len(keyWords(words, nil)) }

// keyWords keeps the words' order: who owes whom depends on it.
func keyWords(words string, without []string) (kept []string) {
	for word := range strings.FieldsSeq(words) {
		if !slices.Contains(without, word) {
			if len(word) > 3 {
				word = strings.TrimSuffix(word, "s")
			}
			kept = append(kept, word)
		}
	}
	return kept
}
