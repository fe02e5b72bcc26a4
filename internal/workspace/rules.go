package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remora/locales"
)

// Rules narrow what may be read and written. A glob covers what it matches and all
// below it, and one with no slash matches a name at any depth. A list that is
// absent limits nothing, while an empty one allows nothing.
type Rules struct {
	// Read and Write together are what may be read.
	Read  []string `toml:"read"  json:"read,omitzero"`
	Write []string `toml:"write" json:"write,omitzero"`
	// Deny beats both.
	Deny []string `toml:"deny" json:"deny,omitempty"`
}

// IsZero reports whether the rules limit nothing.
func (r Rules) IsZero() bool { return r.Read == nil && r.Write == nil && len(r.Deny) == 0 }

// Check names the first glob that could never match.
func (r Rules) Check() error {
	for _, glob := range slices.Concat(r.Read, r.Write, r.Deny) {
		if !doublestar.ValidatePattern(glob) || !filepath.IsLocal(glob) || strings.Contains(glob, `\`) {
			return fmt.Errorf("%q is not a glob within the workspace, such as reports/** or *.csv", glob)
		}
	}
	return nil
}

// access is what someone wants to do with a path.
type access int

const (
	// passing is all that a folder needs: it may hold something that the rules allow.
	passing access = iota
	reading
	writing
)

func (r Rules) allow(rel string, want access) bool {
	// Some disks ignore case, so a denial does too.
	if slices.ContainsFunc(r.Deny, func(glob string) bool { return covers(strings.ToLower(glob), strings.ToLower(rel)) }) {
		return false
	}
	listed := func(globs []string) bool {
		return slices.ContainsFunc(globs, func(glob string) bool { return covers(glob, rel) })
	}
	switch {
	case want == passing:
		return true
	case r.hides() && covers("./"+ownFolder, strings.ToLower(rel)):
		// What the bot saved there under other rules may quote a file that these hide.
		return want == reading && strings.Contains(rel, r.mark())
	case want == writing && r.Write != nil:
		return listed(r.Write)
	}
	return r.Read == nil || listed(r.Read) || listed(r.Write)
}

func covers(glob, rel string) bool {
	anchored := strings.Contains(strings.TrimSuffix(glob, "/"), "/")
	glob = path.Clean(glob)
	if glob == "." {
		return true
	} else if !anchored {
		glob = "**/" + glob
	}
	return rel != "." && doublestar.MatchUnvalidated(strings.TrimSuffix(glob, "/**")+"/**", rel)
}

// ruleSet holds paths in a folder to each of several Rules.
type ruleSet struct {
	dirs *folders
	all  []Rules
}

func (s ruleSet) empty() bool { return len(s.all) == 0 }

// Ruled reports whether any rules narrow this view.
func (w *Workspace) Ruled() bool { return !w.rules.empty() }

// Denials returns the part of the rules that holds in any folder, not only this one.
func (w *Workspace) Denials() (all Rules) {
	for _, rules := range w.rules.all {
		all.Deny = append(all.Deny, rules.Deny...)
	}
	return all
}

// CheckWrite returns the error that writing a path would meet, so that nobody is asked in vain.
func (w *Workspace) CheckWrite(path string) error {
	_, err := w.resolveFor(path, writing)
	return err
}

// resolveFor is Resolve for a path that the rules must allow.
func (w *Workspace) resolveFor(path string, want access) (string, error) {
	rel, err := w.Resolve(path)
	if err != nil {
		return "", err
	}
	return rel, w.rules.check(rel, want)
}

// check holds a path to the rules, both as it is written and where its links lead.
func (s ruleSet) check(name string, want access) error {
	if s.empty() {
		return nil
	}
	// Cleaning "link/../x" would judge another file than the one that gets opened.
	if slices.Contains(strings.Split(name, "/"), "..") {
		return locales.New("workspace.outside").Code("Path", name)
	}
	rel := filepath.Clean(name)
	target, err := s.dirs.followLinks(rel)
	if err != nil {
		return err
	}
	// A link that remains leads nowhere yet, and writing through it would make its target.
	_, err = os.Readlink(filepath.Join(s.dirs.files, target))
	if dangling := err == nil; !dangling && s.allows(rel, want) && s.allows(target, want) {
		return nil
	}
	if want == writing {
		return unwritable(rel)
	}
	return locales.New("workspace.no_read").Code("Path", rel)
}

func unwritable(rel string) error { return locales.New("workspace.no_write").Code("Path", rel) }

func (s ruleSet) allows(rel string, want access) bool {
	return !slices.ContainsFunc(s.all, func(r Rules) bool { return !r.allow(rel, want) })
}

// toSee is the access needed to learn that a file or folder exists.
func toSee(kind fs.FileMode) access {
	if kind.IsDir() {
		return passing
	}
	return reading
}

// ErrHides refuses what was made by code, which no file rule binds.
var ErrHides = errors.New("this chat's profile hides some files, so what its programs print, serve or keep cannot be read: it may hold them")

func (r Rules) hides() bool { return r.Read != nil || len(r.Deny) > 0 }

// mark is a short hash of the rules, to put in the name of a file that was made under them.
func (r Rules) mark() string {
	if !r.hides() {
		return ""
	}
	return fmt.Sprintf(".%.4x", sha256.Sum256(fmt.Appendf(nil, "%t%q%q%q", r.Read == nil, r.Read, r.Write, r.Deny)))
}

// Hides reports whether the rules keep any file from being read.
func (w *Workspace) Hides() bool { return slices.ContainsFunc(w.rules.all, Rules.hides) }

// Marks identifies this view's rules. It goes into the name of a file that the bot saves, which may quote anything that the view can read.
func (w *Workspace) Marks() (marks string) {
	for _, r := range w.rules.all {
		if !strings.Contains(marks, r.mark()) {
			marks += r.mark()
		}
	}
	return marks
}

// Trusts reports whether something was made under all of this view's rules, going by its marks.
func (w *Workspace) Trusts(marks string) bool {
	return !slices.ContainsFunc(w.rules.all, func(r Rules) bool { return !strings.Contains(marks, r.mark()) })
}

// MayRead holds a resolved path to the rules by its name alone, whatever is there now.
func (w *Workspace) MayRead(rel string) bool { return w.rules.allows(rel, reading) }

// Denies reports whether a name, in any folder, matches a deny rule.
func (w *Workspace) Denies(name string) bool { return !w.rules.allows(name, passing) }
