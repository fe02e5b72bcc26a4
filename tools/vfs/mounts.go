package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remora/internal/workspace"
	"remora/tools"
)

const (
	home     = "/workspace"
	poolsDir = "/pools"
)

// mounts holds the folders that a call can reach, by where they appear.
type mounts struct {
	env   *tools.Env
	pools Pools
	open  map[string]*workspace.Root
	// shared is set once anything in a pool was looked at.
	shared bool
}

func newMounts(env *tools.Env, pools Pools) *mounts {
	return &mounts{env: env, pools: pools, open: map[string]*workspace.Root{}}
}

// place is a path within one mount.
type place struct {
	ws   *workspace.Workspace
	root *workspace.Root
	// prefix is the mount's path as it is shown: empty for the workspace.
	prefix, rel string
}

func (p place) String() string { return path.Join(p.prefix, p.rel) }

func (p place) join(name string) place {
	p.rel = path.Join(p.rel, name)
	return p
}

// real is rel with its links followed.
func (p place) real() string {
	target, _ := p.ws.Real(p.rel)
	return cmp.Or(target, p.rel)
}

func (p place) inPool() bool { return p.prefix != "" }

func (p place) explain(err error) error { return workspace.Explain(err, p.String()) }

func (p place) isDir() bool {
	info, err := p.root.Stat(p.rel)
	return err == nil && info.IsDir()
}

func (p place) exists() bool {
	_, err := p.root.Lstat(p.rel)
	return err == nil
}

// walk visits a place and all under it, following no link.
func (p place) walk(visit func(place, fs.FileInfo) error) error {
	info, err := p.root.Lstat(p.rel)
	if err != nil {
		return p.explain(err)
	}
	if err := visit(p, info); err != nil || !info.IsDir() {
		return err
	}
	entries, err := p.root.ReadDir(p.rel)
	for i := 0; i < len(entries) && err == nil; i++ {
		err = p.join(entries[i].Name()).walk(visit)
	}
	return p.explain(err)
}

func (m *mounts) close() {
	for _, root := range m.open {
		_ = root.Close()
	}
}

// names lists where the folders appear.
func (m *mounts) names() []string {
	names := []string{home}
	for _, pool := range m.pools.Names(m.env) {
		names = append(names, path.Join(poolsDir, pool))
	}
	return names
}

func (m *mounts) locate(name string) (p place, err error) {
	name, p.ws = path.Clean(name), m.env.Workspace
	if rest, ok := strings.CutPrefix(name, poolsDir+"/"); ok {
		first, rest, _ := strings.Cut(rest, "/")
		folder, err := m.pools.Folder(m.env, first)
		if err != nil {
			return p, err
		}
		p.ws, p.prefix, name, m.shared = folder, path.Join(poolsDir, first), rest, true
	} else if rest, ok := strings.CutPrefix(name+"/", home+"/"); ok {
		name = rest
	}
	if p.rel, err = p.ws.Resolve(name); err != nil {
		return p, fmt.Errorf("%w The folders are: %s", err, strings.Join(m.names(), ", "))
	}
	p.root = m.open[p.prefix]
	if p.root == nil {
		if p.root, err = p.ws.Root(); err != nil {
			return p, err
		}
		m.open[p.prefix] = p.root
	}
	return p, nil
}

// expand locates what words name, wildcards included.
func (m *mounts) expand(words []word) (places []place, err error) {
	for _, w := range words {
		p, err := m.locate(cmp.Or(w.glob, w.text))
		if err != nil {
			return nil, err
		}
		matches := []string{p.rel}
		if w.glob != "" {
			matches, err = doublestar.Glob(p.root.FS(), p.rel, doublestar.WithNoFollow())
			// As in a shell, a wildcard passes over hidden names.
			matches = slices.DeleteFunc(matches, func(match string) bool { return hidden(match) && !hidden(p.rel) })
		}
		if err != nil || len(matches) == 0 {
			return nil, errors.Join(fmt.Errorf("nothing matches %s", w.text), err)
		}
		for _, p.rel = range matches {
			places = append(places, p)
		}
	}
	return places, nil
}

func hidden(rel string) bool { return strings.Contains("/"+rel, "/.") }
