package fs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remora/tools/fs/place"
)

// machineMade reports whether a folder is one that listings and searches enter only when asked to.
func machineMade(name string, entries []fs.DirEntry) bool {
	if slices.Contains([]string{".git", ".remora", "node_modules", "site-packages", "__pycache__"}, name) {
		return true
	}
	// A project's own folder can be a Python environment too.
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == "pyvenv.cfg" }) &&
		!slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return !slices.Contains(venvNames, e.Name()) })
}

var venvNames = strings.Fields("pyvenv.cfg bin lib lib64 include share etc man .gitignore .lock CACHEDIR.TAG")

// eachFolder gives visit the entries of top and of each folder under it, but for those that are machineMade, until it returns false.
func eachFolder(ctx context.Context, top place.Place, visit func(dir string, entries []fs.DirEntry) bool) error {
	err := top.Walk(func(at place.Place, entries []fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return fs.SkipAll
		case at == top && err != nil:
			return top.Explain(err)
		case len(entries) == 0:
			return nil
		case at != top && machineMade(filepath.Base(at.Rel), entries):
			return fs.SkipDir
		case !visit(at.Rel, entries):
			return fs.SkipAll
		}
		return nil
	})
	if err == nil || errors.Is(err, fs.SkipAll) {
		return ctx.Err()
	}
	return err
}

// globber returns a test of paths under top. A pattern with no slash matches a name at any depth.
func globber(top, pattern string) (func(path string) bool, error) {
	if !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("%q is not a valid glob; examples are *.py and src/**/*.{js,ts}", pattern)
	}
	if !strings.Contains(pattern, "/") {
		return func(path string) bool { return doublestar.MatchUnvalidated(pattern, filepath.Base(path)) }, nil
	}
	pattern = strings.TrimPrefix(pattern, "./")
	return func(path string) bool {
		return doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(path, top+"/")) || doublestar.MatchUnvalidated(pattern, path)
	}, nil
}
