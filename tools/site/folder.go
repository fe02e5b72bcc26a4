package site

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"path"
	"path/filepath"
	"slices"

	"remora/internal/workspace"
)

const (
	// sumsFile has a checksum of each file as it was made, so that a later call can tell which have been edited.
	sumsFile  = ".scaffold.json"
	mostBytes = 20 << 20
)

// folder is a site's directory, and the changes planned for it. Names are relative to it.
type folder struct {
	ws        *workspace.Workspace
	dir       string
	overwrite bool
	sums      map[string]string
	planned   map[string][]byte
	// copies has the workspace path of each image to bring in.
	copies  map[string]string
	retired []string
	// written and skipped are workspace paths.
	written, skipped []string
}

func openFolder(ws *workspace.Workspace, given string) (*folder, error) {
	dir, err := ws.Resolve(given)
	if err != nil {
		return nil, err
	}
	f := &folder{ws: ws, dir: dir, planned: map[string][]byte{}, copies: map[string]string{}, written: []string{}, skipped: []string{}}
	// Without its checksums, every file counts as edited.
	if content, _ := f.read(sumsFile); json.Unmarshal(content, &f.sums) != nil || f.sums == nil {
		f.sums = map[string]string{}
	}
	return f, nil
}

func readFile(ws *workspace.Workspace, name string) ([]byte, error) {
	file, err := ws.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, mostBytes+1))
	if len(content) > mostBytes {
		return nil, fmt.Errorf("%s is over %d MB", name, mostBytes>>20)
	}
	return content, err
}

// path returns a file's path in the workspace.
func (f *folder) path(name string) string { return path.Join(f.dir, name) }

func (f *folder) read(name string) ([]byte, error) { return readFile(f.ws, f.path(name)) }

func (f *folder) exists(name string) bool {
	file, err := f.ws.Open(f.path(name))
	if err == nil {
		file.Close()
	}
	return err == nil && filepath.IsLocal(name)
}

func checksum(content []byte) string { return fmt.Sprintf("%.8x", sha256.Sum256(content)) }

func (f *folder) edited(name string) bool {
	content, _ := f.read(name)
	return f.exists(name) && checksum(content) != f.sums[name]
}

func (f *folder) replaceable(name string) bool { return f.overwrite || !f.edited(name) }

// plan writes a file at save, and records it as this tool's own.
func (f *folder) plan(name string, content []byte) {
	f.planned[name], f.sums[name] = content, checksum(content)
}

func catalogFile(name string) string { return "data/" + name + ".js" }

// planRemoval removes the unedited data files of a page that is replaced, unless they are planned again.
func (f *folder) planRemoval(catalogs []string) {
	for _, name := range catalogs {
		if file := catalogFile(name); f.exists(file) && !f.edited(file) {
			f.retired = append(f.retired, file)
		}
	}
}

func (f *folder) save(ctx context.Context) error {
	for _, name := range slices.Sorted(maps.Keys(f.copies)) {
		content, err := readFile(f.ws, f.copies[name])
		if err == nil {
			err = f.write(ctx, name, content)
		}
		if err != nil {
			return err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.planned)) {
		if err := f.write(ctx, name, f.planned[name]); err != nil {
			return err
		}
	}
	root, err := f.ws.Root()
	if err != nil {
		return err
	}
	defer root.Close()
	for _, name := range f.retired {
		if f.planned[name] == nil && !slices.Contains(f.skipped, f.path(name)) {
			delete(f.sums, name)
			if err := root.Remove(f.path(name)); err != nil {
				return workspace.Explain(err, name)
			}
		}
	}
	sums, err := json.MarshalIndent(f.sums, "", "  ")
	if err != nil {
		return err
	}
	return f.ws.Write(f.path(sumsFile), sums)
}

func (f *folder) write(ctx context.Context, name string, content []byte) error {
	if old, err := f.read(name); ctx.Err() != nil || err == nil && slices.Equal(old, content) {
		return context.Cause(ctx)
	}
	f.written = append(f.written, f.path(name))
	return f.ws.Write(f.path(name), content)
}

// planUnlessEdited plans a file unless that would lose an edit.
func (f *folder) planUnlessEdited(name string, content []byte) {
	if old, _ := f.read(name); f.replaceable(name) || slices.Equal(old, content) {
		f.plan(name, content)
	} else {
		f.skipped = append(f.skipped, f.path(name))
	}
}
