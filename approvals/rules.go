package approvals

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// Rules are the operator's exceptions to the mode. Deny beats allow.
type Rules struct {
	Allow []Rule `toml:"allow"`
	Deny  []Rule `toml:"deny"`
}

// Rule picks out calls.
type Rule struct {
	// Tool is a name, a glob or "@capability".
	Tool string `toml:"tool"`
	// Match, if set, is compared with each whole command, path or URL of the call; * stands for any text.
	Match string `toml:"match"`
}

func (r Rule) names(call Call) bool {
	return slices.ContainsFunc(call.Names, func(name string) bool {
		ok, _ := path.Match(r.Tool, name)
		return ok
	})
}

func (r Rule) matches(subject string) bool {
	pattern := strings.ReplaceAll(regexp.QuoteMeta(r.Match), `\*`, `.*`)
	return regexp.MustCompile(`(?s)^` + pattern + `$`).MatchString(subject)
}

// denies needs one subject to match, and allows needs all: "git status; rm x" is not "git *".
func (rules Rules) denies(call Call) bool {
	return slices.ContainsFunc(rules.Deny, func(r Rule) bool {
		return r.names(call) && (r.Match == "" || slices.ContainsFunc(call.Subjects, r.matches))
	})
}

func (rules Rules) allows(call Call) bool {
	left := slices.Clone(call.Subjects)
	for _, r := range rules.Allow {
		if !r.names(call) {
			continue
		}
		if r.Match == "" {
			return true
		}
		left = slices.DeleteFunc(left, r.matches)
	}
	return !call.Opaque && len(call.Subjects) > 0 && len(left) == 0
}
