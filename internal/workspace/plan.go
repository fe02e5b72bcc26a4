package workspace

import (
	"errors"
	"io"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// Why a move is not made.
var (
	errChanged  = errors.New("it has been changed since")
	errNoCopy   = errors.New("no copy was kept")
	errPackages = errors.New("packages are not kept")
	errLastCopy = errors.New("it may be all that is left of another file")
)

// move is a path on its way from where a run, or its undo, left it.
type move struct {
	path     string
	from, to state
	// found is what stands there at the start, and first what the run found there, if someone else's file came later.
	found, first state
	// gone means that what it takes away is not kept.
	gone bool
	err  error
}

// plan returns the moves in order of path. Those that cannot be made have an error.
func (r *restorer) plan(changes map[string]change, redo, resumed bool) (moves []move) {
	full := r.h.storage.spare() == 0
	wanted := map[digest]bool{}
	for _, c := range changes {
		_, to := c.ends(redo)
		wanted[to.Sum] = true
	}
	var deleted []string // folders of packages, which take their inside along
	for _, path := range slices.Sorted(maps.Keys(changes)) {
		c := changes[path]
		if c.Undone != redo || c.onlyInside() || inside(deleted, path) || !redo && installedScript(r.root, path, changes) {
			continue
		}
		from, to := c.ends(redo)
		now := r.read(path, from, to)
		if now == to {
			r.now[path] = to
		}
		m := move{path: path, from: from, to: to, found: r.now[path]}
		if !redo {
			m.first = c.First
		}
		halfway := resumed && (now.Kind == absent && (from.Kind != to.Kind || to.Kind == link) || now.Kind == folder && to.Kind == folder)
		deletes := now.Kind == packages && from.Kind == packages && !wanted[now.Sum]
		switch lost := now != to && r.found[to.Sum] == ""; {
		case !from.covered(), !to.covered(), to.Kind == uncopied && lost:
			m.err = errNoCopy
		case to.Kind == packages && lost:
			m.err = errPackages
		case deletes && slices.ContainsFunc(r.later, func(log runLog) bool { return log.has(false, path+"/") }):
			m.err = errChanged
		case deletes:
			deleted = append(deleted, path)
		case now == from || now == to || halfway || now.Kind == packages && from.Kind == packages:
			// On a full disk, taking back what a run made must free its room.
			m.gone = full && !redo && to.Kind == absent && now.Kind == uncopied
		default:
			m.err = errChanged
		}
		moves = append(moves, m)
	}
	keepRepositoriesWhole(moves)
	keepLastCopies(moves)
	for _, m := range moves {
		if m.err == nil {
			r.needs[m.to.Sum]++
		}
	}
	return moves
}

// read returns what stands at path, reading an uncopied file if it may have the content of one of the candidates.
func (r *restorer) read(path string, candidates ...state) state {
	if inside(r.packages, path) {
		for p := path; inside(r.packages, p); p = filepath.Dir(p) {
			r.now[p] = r.snapshot(r.root, p)
		}
	}
	now := r.now[path]
	if now.Kind != uncopied || !slices.ContainsFunc(candidates, func(s state) bool { return s.Kind == file && s.Size == now.Size }) {
		return now
	}
	in, err := openToKeep(r.root, path)
	if err != nil {
		return now
	}
	defer in.Close()
	content := state{Kind: file, Mode: now.Mode}
	if content.Sum, content.Size, err = hash(io.Discard, in); err != nil || !slices.Contains(candidates, content) {
		return now
	}
	return content
}

// repository returns the ".git/" that a path lies in, or nothing.
func repository(path string) string {
	if at := strings.Index("/"+path, "/.git/"); at >= 0 {
		return path[:at+len(".git/")]
	}
	return ""
}

// keepRepositoriesWhole leaves alone a repository that has moved on, since later commits need the earlier ones' files.
func keepRepositoriesWhole(moves []move) {
	movedOn := map[string]bool{}
	for _, m := range moves {
		if repo := repository(m.path); repo != "" && m.err != nil {
			movedOn[repo] = true
		}
	}
	for i, m := range moves {
		if m.err == nil && movedOn[repository(m.path)] {
			moves[i].err = errChanged
		}
	}
}

// keepLastCopies cancels the moves that would take away what a failed one cannot put back, as after a rename whose
// old name is taken. If a removed file is nowhere as it was, any new file may be what it was turned into.
func keepLastCopies(moves []move) {
	left := map[digest]bool{}
	for _, m := range moves {
		left[m.from.Sum] = true
	}
	for again := true; again; {
		stranded, holding := map[digest]bool{}, map[string]bool{}
		converted := false
		for _, m := range moves {
			stranded[m.first.Sum] = true
			if m.err != nil && m.to.hasContent() && repository(m.path) == "" {
				stranded[m.to.Sum] = true
				converted = converted || m.from.Kind == absent && m.to.isFile() && !left[m.to.Sum]
			}
		}
		again = false
		for i, m := range slices.Backward(moves) {
			last := m.from.hasContent() && m.from.Sum != m.to.Sum && (stranded[m.from.Sum] || converted && m.to.Kind == absent)
			if m.err == nil && m.found != m.to && (last || holding[m.path] && m.to.Kind != folder) {
				moves[i].err = errLastCopy
				again = true
			}
			if errors.Is(moves[i].err, errLastCopy) {
				holding[filepath.Dir(m.path)] = true
			}
		}
	}
}
