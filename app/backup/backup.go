// Package backup writes a data folder to one archive, and restores it.
//
// An archive is a gzipped tar: the manifest, then the folder "data" with the database first.
// A folder comes before what is in it. The checksum at gzip's end vouches for the whole.
package backup

import (
	"path"
	"path/filepath"
	"strings"
	"time"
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
