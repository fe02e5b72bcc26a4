// Package place finds, walks, reads, makes and removes paths in a workspace. The fs tools and vfs_execute are built on it.
package place

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"path"

	"remora/internal/workspace"
)

// longestToken bounds what Scan holds in memory.
const longestToken = 8 << 20

// Place is a path in an open workspace.
type Place struct {
	Workspace *workspace.Workspace
	Root      *workspace.Root
	// Mount is shown before Rel. It is empty for the chat's own workspace.
	Mount, Rel string
}

// Open resolves a path from a model or a person. The caller closes Root.
func Open(ws *workspace.Workspace, name string) (p Place, err error) {
	p.Workspace = ws
	if p.Rel, err = ws.Resolve(name); err == nil {
		p.Root, err = ws.Root()
	}
	return p, err
}

func (p Place) String() string { return path.Join(p.Mount, p.Rel) }

// Join returns the place at a relative path from this one.
func (p Place) Join(name string) Place {
	p.Rel = path.Join(p.Rel, name)
	return p
}

// Real is Rel with its links followed, as far as they stay in the workspace.
func (p Place) Real() string {
	target, _ := p.Workspace.Real(p.Rel)
	return cmp.Or(target, p.Rel)
}

// Explain rewords the failure of an operation on the place, if there is one.
func (p Place) Explain(err error) error { return workspace.Explain(err, p.String()) }

// IsDir reports whether it is a folder, or a link to one.
func (p Place) IsDir() bool {
	info, err := p.Root.Stat(p.Rel)
	return err == nil && info.IsDir()
}

// Exists reports whether anything has the name, even a broken link.
func (p Place) Exists() bool {
	_, err := p.Root.Lstat(p.Rel)
	return err == nil
}

// MakeFolder makes it a folder, with its parents.
func (p Place) MakeFolder() error { return p.Explain(p.Root.MkdirAll(p.Rel, 0o755)) }

// Remove deletes it with all in it. A link goes, and its target stays.
func (p Place) Remove() error { return p.Explain(p.Root.RemoveAll(p.Rel)) }

// Walk visits a folder and then all in it, in order of name, following no link below it. A folder comes with
// its entries, or the error of reading them. Visit ends the walk with an error, or passes over a folder with fs.SkipDir.
func (p Place) Walk(visit func(at Place, entries []fs.DirEntry, err error) error) error {
	entries, err := p.Root.ReadDir(p.Rel)
	if err = visit(p, entries, err); errors.Is(err, fs.SkipDir) {
		return nil
	}
	for i := 0; i < len(entries) && err == nil; i++ {
		if inner := p.Join(entries[i].Name()); entries[i].IsDir() {
			err = inner.Walk(visit)
		} else {
			err = visit(inner, nil, nil)
		}
	}
	return err
}

// Scan gives visit each token that split cuts from content, until it returns false.
func Scan(content io.Reader, split bufio.SplitFunc, visit func(token []byte) bool) error {
	tokens := bufio.NewScanner(content)
	tokens.Buffer(nil, longestToken)
	tokens.Split(split)
	for tokens.Scan() {
		if !visit(tokens.Bytes()) {
			break
		}
	}
	return tokens.Err()
}
