package vfs

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"remora/internal/workspace"
	"remora/tools"
	"remora/tools/fs/place"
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

func inPool(p place.Place) bool { return p.Mount != "" }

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

// locate finds a path in the workspace or in a pool.
func (m *mounts) locate(name string) (p place.Place, err error) {
	name = path.Clean(name)
	p.Workspace = m.env.Workspace
	if rest, ok := strings.CutPrefix(name, poolsDir+"/"); ok {
		pool, rest, _ := strings.Cut(rest, "/")
		if p.Workspace, err = m.pools.Folder(m.env, pool); err != nil {
			return p, err
		}
		p.Mount, name = path.Join(poolsDir, pool), rest
		m.shared = true
	} else if rest, ok := strings.CutPrefix(name+"/", home+"/"); ok {
		name = rest
	}
	if p.Rel, err = p.Workspace.Resolve(name); err != nil {
		return p, fmt.Errorf("%w The folders are: %s", err, strings.Join(m.names(), ", "))
	}
	p.Root = m.open[p.Mount]
	if p.Root == nil {
		if p.Root, err = p.Workspace.Root(); err != nil {
			return p, err
		}
		m.open[p.Mount] = p.Root
	}
	return p, nil
}

// expand locates what words name, wildcards included.
func (m *mounts) expand(words []word) (places []place.Place, err error) {
	for _, w := range words {
		p, err := m.locate(cmp.Or(w.glob, w.text))
		if err != nil {
			return nil, err
		}
		matches := []string{p.Rel}
		if w.glob != "" {
			matches, err = doublestar.Glob(p.Root.FS(), p.Rel, doublestar.WithNoFollow())
			// As in a shell, a wildcard passes over hidden names.
			matches = slices.DeleteFunc(matches, func(match string) bool { return hidden(match) && !hidden(p.Rel) })
		}
		if err != nil || len(matches) == 0 {
			return nil, errors.Join(fmt.Errorf("nothing matches %s", w.text), err)
		}
		for _, p.Rel = range matches {
			places = append(places, p)
		}
	}
	return places, nil
}

func hidden(rel string) bool { return strings.Contains("/"+rel, "/.") }
