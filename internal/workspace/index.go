package workspace

import (
	"crypto/sha256"
	"encoding/binary"
	"maps"
	"path/filepath"
	"slices"
	"strings"
)

// kind is what stands at a path. The values are stored.
type kind byte

const (
	absent kind = iota
	file
	folder
	link
	// Nothing is known of what these two hold, so undo leaves them alone. The first is only in old checkpoints.
	uncoveredFile
	uncoveredFolder
	// uncopied is a file that is large, or that there was no room for. It is copied when it is about to change; see heldDir.
	uncopied
	// packages is a folder that a package manager fills. Undo can move and remove it, but not bring it back.
	packages
	// special is a pipe or a socket. Its Mode says which.
	special
)

type digest = [sha256.Size]byte

// state is all that undo compares and restores of a path.
type state struct {
	Kind kind
	Mode uint16
	Size int64
	// Sum names the blob with a file's bytes or a link's target. For uncopied and packages it is an identity.
	Sum digest
}

func (s state) covered() bool  { return s.Kind != uncoveredFile && s.Kind != uncoveredFolder }
func (s state) hasBlob() bool  { return s.Kind == file || s.Kind == link }
func (s state) isFile() bool   { return s.Kind == file || s.Kind == uncopied }
func (s state) isFolder() bool { return s.Kind == folder || s.unscanned() }

func (s state) hasContent() bool { return s.isFile() && s.Size > 0 || s.Kind == packages }

func (s state) unscanned() bool { return s.Kind == uncoveredFolder || s.Kind == packages }

// stamp stays the same for as long as a path is untouched. The zero stamp matches nothing.
type stamp struct{ modified, changed, inode uint64 }

// entry is one name in a folder.
type entry struct {
	name string
	state
	stamp stamp
	// unread marks, within a scan, an entry whose content is still to be kept.
	unread bool
}

// index is the workspace as last scanned: each folder's entries, packed in order of name.
type index map[string]string

const entryHead = 1 + 2 + 8 + sha256.Size + 3*8 + 2

func pack(entries []entry) string {
	var b []byte
	for _, e := range entries {
		b = binary.LittleEndian.AppendUint16(append(b, byte(e.Kind)), e.Mode)
		b = append(binary.LittleEndian.AppendUint64(b, uint64(e.Size)), e.Sum[:]...)
		for _, n := range []uint64{e.stamp.modified, e.stamp.changed, e.stamp.inode} {
			b = binary.LittleEndian.AppendUint64(b, n)
		}
		b = append(binary.LittleEndian.AppendUint16(b, uint16(len(e.name))), e.name...)
	}
	return string(b)
}

// list appends a folder's entries to buffer.
func (x index) list(dir string, buffer []entry) []entry {
	var head [entryHead]byte
	for packed := x[dir]; len(packed) > entryHead; {
		copy(head[:], packed)
		end := min(entryHead+int(binary.LittleEndian.Uint16(head[entryHead-2:])), len(packed))
		number := func(at int) uint64 { return binary.LittleEndian.Uint64(head[at:]) }
		buffer = append(buffer, entry{
			name:  packed[entryHead:end],
			state: state{Kind: kind(head[0]), Mode: binary.LittleEndian.Uint16(head[1:]), Size: int64(number(3)), Sum: digest(head[11:43])},
			stamp: stamp{number(43), number(51), number(59)},
		})
		packed = packed[end:]
	}
	return buffer
}

// all yields every path with its entry.
func (x index) all(yield func(string, entry) bool) {
	for dir := range x {
		for _, e := range x.list(dir, nil) {
			if !yield(filepath.Join(dir, e.name), e) {
				return
			}
		}
	}
}

// sums returns the names of all content.
func (x index) sums() map[digest]bool {
	sums := map[digest]bool{}
	for _, e := range x.all {
		sums[e.Sum] = true
	}
	return sums
}

// position returns where a name is, or belongs, among sorted entries.
func position(entries []entry, name string) (at int, found bool) {
	return slices.BinarySearchFunc(entries, name, func(e entry, name string) int { return strings.Compare(e.name, name) })
}

func find(entries []entry, name string) entry {
	if i, ok := position(entries, name); ok {
		return entries[i]
	}
	return entry{name: name}
}

// change is what happened to one path.
type change struct {
	Before, After state
	// Mixed means that someone else changed it between two of the run's calls. Before is what they left, and First what the run found.
	Mixed bool
	First state
	// Inside means that the run changed things in this folder of packages of which no copy was kept.
	Inside bool
	// Unsure means that another run's background program may have made it.
	Unsure bool
	Undone bool
}

func (c change) onlyInside() bool { return c.Inside && c.Before == c.After && c.After.Kind == packages }

// ends returns the states between which an undo, or a redo, moves the path.
func (c change) ends(redo bool) (from, to state) {
	if redo {
		return c.Before, c.After
	}
	return c.After, c.Before
}

// scanResult is what a scan found, as a difference from the index.
type scanResult struct {
	old index
	// fresh holds the folders whose entries differ from the old ones.
	fresh   map[string][]entry
	gone    []string
	changes map[string]change
	// began is the disk's time at the scan's start. What changed no earlier could change
	// again within the same tick unnoticed, so its stamp is not kept.
	began uint64
	// uncopied, packages and tooDeep are all that the workspace now has of each. Held is what heldDir had at the same moment.
	uncopied map[string]state
	packages []string
	tooDeep  []string
	held     []digest
}

// compare fills in gone and changes.
func (r *scanResult) compare() {
	r.changes = map[string]change{}
	var uncovered []string
	for dir, entries := range r.fresh {
		old := r.old.list(dir, nil)
		for _, e := range entries {
			if find(old, e.name).Kind == absent {
				r.changes[filepath.Join(dir, e.name)] = change{After: e.state}
			}
		}
		for _, was := range old {
			path, now := filepath.Join(dir, was.name), find(entries, was.name)
			if was.state == now.state {
				continue
			}
			r.changes[path] = change{Before: was.state, After: now.state}
			if was.Kind == folder && now.Kind != folder {
				r.drop(path)
			}
			if was.isFolder() && now.isFolder() && was.Kind != now.Kind {
				uncovered = append(uncovered, path)
			}
		}
	}
	// What only came into view, or went out of it, was neither made nor deleted.
	maps.DeleteFunc(r.changes, func(path string, _ change) bool { return under(uncovered, path) })
}

func (r *scanResult) drop(dir string) {
	r.gone = append(r.gone, dir)
	for _, e := range r.old.list(dir, nil) {
		path := filepath.Join(dir, e.name)
		r.changes[path] = change{Before: e.state}
		if e.Kind == folder {
			r.drop(path)
		}
	}
}

// under reports whether path is one of paths, or lies in one.
func under(paths []string, path string) bool {
	return slices.ContainsFunc(paths, func(top string) bool {
		rest, ok := strings.CutPrefix(path, top)
		return top == "." || ok && (rest == "" || rest[0] == '/')
	})
}

// inside reports whether path lies in one of the folders.
func inside(folders []string, path string) bool { return under(folders, filepath.Dir(path)) }
