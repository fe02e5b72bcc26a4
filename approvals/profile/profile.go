// Package profile holds the operator's profiles: named sets of a model,
// instructions, tools, skills, file rules and a mode.
package profile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/workspace"
)

const (
	// Default is the profile of a chat that was given none. It exists even if nobody defined it.
	Default = "default"
	// Guest bounds the people whom a wildcard lets in, if it is defined.
	Guest = "guest"

	longestInstructions = 32 << 10
)

// Profile is read-only once loaded.
type Profile struct {
	Name         string `toml:"-"            json:"name,omitempty"`
	Description  string `toml:"description"  json:"description,omitempty"`
	Model        string `toml:"model"        json:"model,omitempty"`
	Instructions string `toml:"instructions" json:"instructions,omitempty"`
	// Mode is the loosest that a run under the profile may have.
	Mode string `toml:"mode" json:"mode,omitempty"`
	// Tools are selectors. None means "@default".
	Tools  []string        `toml:"tools"  json:"tools,omitempty"`
	Skills []string        `toml:"skills" json:"skills,omitempty"`
	FS     workspace.Rules `toml:"fs"     json:"fs,omitzero"`
}

// Set is safe for concurrent use once its fields are set.
type Set struct {
	Defined map[string]Profile
	// Off lists the capabilities that the operator has switched off for everyone.
	Off []string
	// The checks are supplied by those who know the tools, the models and the skills. Any may be nil.
	CheckTools             func(Profile) error
	CheckModel, CheckSkill func(name string) error
}

// Find returns a profile, or an error that lists the choices. The empty name is the default's.
func (s *Set) Find(name string) (Profile, error) {
	name = cmp.Or(name, Default)
	p, ok := s.Defined[name]
	p.Name = name
	if !ok && name != Default {
		return p, fmt.Errorf("there is no profile %q; there are: %s", name, strings.Join(s.names(), ", "))
	}
	return p, nil
}

// All lists the profiles, the default first and the rest by name.
func (s *Set) All() (all []Profile) {
	for _, name := range s.names() {
		p, _ := s.Find(name)
		all = append(all, p)
	}
	return all
}

func (s *Set) names() []string {
	others := slices.DeleteFunc(slices.Sorted(maps.Keys(s.Defined)), func(name string) bool { return name == Default })
	return append([]string{Default}, others...)
}

var validName = regexp.MustCompile(`^[a-z0-9][a-z0-9_-]{0,31}$`)

// CheckName holds a name to what is safe in a path, a command and a button.
func CheckName(name string) error {
	if !validName.MatchString(name) {
		return fmt.Errorf("the name %q must be at most 32 small letters, digits, - and _", name)
	}
	return nil
}

// Check names everything that is wrong with a profile, which need not be in the set or have a name.
func (s *Set) Check(p Profile) error {
	errs := []error{p.FS.Check()}
	if p.Name != "" {
		errs = append(errs, CheckName(p.Name))
	}
	if len(p.Instructions) > longestInstructions {
		errs = append(errs, fmt.Errorf("the instructions are over %d KiB; move some into a skill", longestInstructions>>10))
	}
	if p.Mode != "" {
		_, err := approvals.ParseMode(p.Mode)
		errs = append(errs, err)
	}
	if s.CheckTools != nil {
		errs = append(errs, s.CheckTools(p))
	}
	if p.Model != "" && s.CheckModel != nil {
		errs = append(errs, s.CheckModel(p.Model))
	}
	for _, skill := range p.Skills {
		if s.CheckSkill != nil {
			errs = append(errs, s.CheckSkill(skill))
		}
	}
	return errors.Join(errs...)
}
