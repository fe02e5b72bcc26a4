package backup

import (
	"path"
	"slices"
	"strings"

	"remora/internal/datadir"
)

// These lists hold patterns of paths in the data folder. What none leaves out is saved,
// so that a new feature's files are covered without being named here.
var (
	// leftOut is half-written, made again when needed, or saved another way.
	leftOut = append(datadir.Local(),
		datadir.Database, datadir.Database+".*.new",
		"private/*/tmp", "private/*/tables", "private/*/readings", "private/*/kernel/inbox", "private/*/kernel/matplotlib",
		"pools/*/private/tmp", "artifacts/*/%-*", "secrets/*/.new*", "skills/.work", "skills/.lock",
	)
	// checkpoints are folders that may only be read under the lock of their journal.
	checkpoints = []string{"private/*/checkpoints", "pools/*/private/checkpoints"}
	// workspaces hold whatever a chat's commands have put there.
	workspaces = []string{"workspaces/*", "pools/*/files"}
	// followed can only have been linked by the operator, as to another disk.
	followed = []string{"*", "*/*"}
)

const journalName = "journal.db"

func matches(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		ok, _ := path.Match(pattern, name)
		return ok
	})
}

var venvParts = strings.Fields("pyvenv.cfg bin etc include lib lib64 man share .gitignore .lock CACHEDIR.TAG")

// holdsPackages reports whether a folder with these names in it is only installed packages.
// A venv that was made on top of someone's own files is not.
func holdsPackages(folder string, names []string) bool {
	return path.Base(folder) == "node_modules" ||
		slices.Contains(names, "pyvenv.cfg") && !slices.ContainsFunc(names, func(name string) bool { return !slices.Contains(venvParts, name) })
}
