// Package approvals decides whether a call runs, asks or is refused, from its
// risk, the chat's mode, the caller's role, the run's grants and the operator's rules.
package approvals

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/locales"
)

// Risk is how much harm a call could do.
type Risk int

// The risks. A call of risk None changes no file.
const (
	None Risk = iota
	Low
	Medium
	High
)

func (r Risk) String() string { return [...]string{"none", "low", "medium", "high"}[r] }

// Mode is how much a chat lets run without asking.
type Mode string

// The modes.
const (
	Plan Mode = "plan"
	Ask  Mode = "ask"
	Auto Mode = "auto"
	Yolo Mode = "yolo"
)

// Modes lists the modes, strictest first.
func Modes() []Mode { return []Mode{Plan, Ask, Auto, Yolo} }

// ParseMode checks a mode's name.
func ParseMode(name string) (Mode, error) {
	if !slices.Contains(Modes(), Mode(name)) {
		return "", fmt.Errorf("%q is not a mode: use plan, ask, auto or yolo", name)
	}
	return Mode(name), nil
}

// AtMost returns the stricter of m and limit. An empty limit is no limit.
func (m Mode) AtMost(limit Mode) Mode {
	if limit != "" && slices.Index(Modes(), limit) < slices.Index(Modes(), m) {
		return limit
	}
	return m
}

// Call is what a decision needs to know about a call.
type Call struct {
	// Names are the tool's name, its aliases and "@capability".
	Names      []string
	Risk       Risk
	AlwaysAsks bool
	// Subjects are what rules match: each simple command, path or URL.
	Subjects []string
	// Opaque means that Subjects may not tell the whole story, so no allow rule with a pattern applies.
	Opaque bool
	// Needs are the grants that together let the call run.
	Needs []string
}

// Policy is the setting in which a call is made.
type Policy struct {
	Mode   Mode
	Role   chat.Role
	Grants []string
	Rules  Rules
}

// Outcome is what happens to a call.
type Outcome int

// The outcomes. The zero value runs nothing.
const (
	Refuse Outcome = iota
	AskStarter
	AskOwner
	Run
)

// Decide returns the outcome and, for a refusal, the reason.
func (p Policy) Decide(call Call) (Outcome, locales.Text) {
	ask := AskStarter
	if call.Risk == High && p.Role != chat.Owner {
		ask = AskOwner
	}
	switch {
	case p.Role == chat.Stranger:
		return Refuse, locales.New("refused.stranger")
	case p.Rules.denies(call):
		return Refuse, locales.New("refused.rule")
	case p.Mode == Plan && (call.Risk > None || call.AlwaysAsks):
		return Refuse, locales.New("refused.plan")
	case call.AlwaysAsks:
		return ask, locales.Text{}
	case call.Risk == None, p.granted(call):
		return Run, locales.Text{}
	case ask == AskOwner:
		return ask, locales.Text{}
	case p.Rules.allows(call), p.Mode == Yolo, p.Mode == Auto && call.Risk < High:
		return Run, locales.Text{}
	}
	return ask, locales.Text{}
}

func (p Policy) granted(call Call) bool {
	missing := func(need string) bool { return !slices.Contains(p.Grants, need) }
	return len(call.Needs) > 0 && !slices.ContainsFunc(call.Needs, missing)
}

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
