// Package backup writes a data folder to one archive, and restores it.
//
// An archive is a gzipped tar: the manifest, then the folder "data" with the database first.
// A folder comes before what is in it. The checksum at gzip's end vouches for the whole.
package backup

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remora/internal/datadir"
)

const (
	manifestName = "remora-backup.json"
	// layout is the version of the archive itself. The database carries its own.
	layout = 1
	top    = "data"
)

type manifest struct {
	Layout  int       `json:"layout"`
	Version string    `json:"version"`
	Made    time.Time `json:"made"`
}

// Report says what was saved or restored.
type Report struct {
	Made  time.Time
	Files int
	Bytes int64
	// Notes name what a backup passed over, or caught changing, that someone could miss.
	Notes []string
}

// staysInside reports whether a link at a path within the folder, with no link above it, cannot
// lead out. A ".." after a name might, since that name could itself be a link.
func staysInside(name, target string) bool {
	named := false
	for part := range strings.SplitSeq(target, "/") {
		if part == ".." && named {
			return false
		}
		named = named || part != ".." && part != "." && part != ""
	}
	return target != "" && !path.IsAbs(target) && filepath.IsLocal(path.Join(path.Dir(name), target))
}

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
