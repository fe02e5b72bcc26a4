package workspace

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
)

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
