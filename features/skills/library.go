package skills

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"remora/approvals/profile"
	"remora/internal/ctxio"
)

// What the library keeps beside the skills.
const (
	// deletedDir holds an empty file for each built-in that the operator deleted.
	deletedDir = ".deleted"
	// replacedDir holds the old skill while two renames replace it. If a crash comes between them, it is used from there.
	replacedDir = ".replaced"
	workDir     = ".work"
	lockFile    = ".lock"
)

//go:embed builtin/*/SKILL.md
var embedded embed.FS

var builtins = sync.OnceValue(func() map[string]Skill {
	all := map[string]Skill{}
	files, _ := fs.Glob(embedded, "builtin/*/"+mainFile) // the pattern is valid
	for _, file := range files {
		raw, _ := embedded.ReadFile(file) // it was just listed
		skill, err := parse(raw)
		if err != nil {
			panic(fmt.Sprintf("%s: %v", file, err))
		}
		skill.Platform, skill.OwnersOnly = true, strings.HasPrefix(skill.Name, "administering-")
		all[skill.Name] = skill
	}
	return all
})

// Library keeps the skills. It is safe for concurrent use, also by several processes that share its folder.
type Library struct {
	profiles *profile.Set
	dir      string
	scanning sync.Mutex
	known    atomic.Pointer[[]Skill]
}

// NewLibrary returns the library under a data folder, and touches no disk. A skill that a profile names cannot be deleted.
func NewLibrary(data string, profiles *profile.Set) *Library {
	return &Library{dir: filepath.Join(data, "skills"), profiles: profiles}
}

func (l *Library) path(parts ...string) string {
	return filepath.Join(l.dir, filepath.Join(parts...))
}

// List reads the catalogue, in order of name. The operator's skill hides a built-in of its name.
func (l *Library) List() ([]Skill, error) {
	l.scanning.Lock()
	defer l.scanning.Unlock()
	names := slices.Collect(maps.Keys(builtins()))
	for _, dir := range []string{".", replacedDir} {
		entries, err := os.ReadDir(l.path(dir))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, err
		}
		for _, entry := range entries {
			if !entry.Type().IsRegular() && !isJunk(entry.Name()) {
				names = append(names, entry.Name())
			}
		}
	}
	slices.Sort(names)
	list := []Skill{}
	for _, name := range slices.Compact(names) {
		switch folder, err := l.Open(name); {
		case err == nil:
			folder.Close()
			list = append(list, folder.Skill)
		case !errors.Is(err, ErrUnknown):
			list = append(list, Skill{Name: name, Problem: err.Error()})
		}
	}
	l.known.Store(&list)
	return slices.Clone(list), nil
}

// Known returns the catalogue as it was last read, from memory. The caller must not change it.
func (l *Library) Known() []Skill {
	if known := l.known.Load(); known != nil {
		return *known
	}
	list, _ := l.List() // an unreadable folder is for `remora doctor` to report
	return list
}

// Watch refreshes Known when another process or the operator changes the folder, until ctx ends.
func (l *Library) Watch(ctx context.Context) error {
	for seen := ""; ; {
		if now := l.fingerprint(); now != seen {
			if _, err := l.List(); err == nil {
				seen = now
			}
		}
		if !ctxio.Sleep(ctx, 5*time.Second) {
			return nil
		}
	}
}

// fingerprint changes when a skill comes or goes, or its top folder or SKILL.md changes.
func (l *Library) fingerprint() string {
	sum := []byte{'.'}
	entries, _ := os.ReadDir(l.dir) // with no folder there is nothing to add
	for _, entry := range entries {
		for _, file := range []string{".", mainFile} {
			if info, err := os.Stat(l.path(entry.Name(), file)); err == nil {
				sum = fmt.Append(sum, entry.Name(), info.Size(), info.ModTime().UnixNano())
			}
		}
	}
	return string(sum)
}

// Check says why a profile cannot name a skill. A deleted built-in passes, and is skipped in prompts.
func (l *Library) Check(name string) error {
	folder, err := l.Open(name)
	if err == nil {
		folder.Close()
	} else if errors.Is(err, ErrUnknown) && builtins()[name].Platform {
		return nil
	}
	return err
}

// Open reads a skill from the disk.
func (l *Library) Open(name string) (*Folder, error) {
	builtin := builtins()[name]
	if dir := l.locate(name); dir != "" {
		folder, err := openFolder(dir, name)
		if err != nil {
			return nil, fmt.Errorf("%w %q: %w", ErrInvalid, name, err)
		}
		folder.OwnersOnly = builtin.OwnersOnly
		return folder, nil
	}
	if !builtin.Platform || exists(l.path(deletedDir, name)) {
		return nil, fmt.Errorf("%w %q", ErrUnknown, name)
	}
	return &Folder{Skill: builtin}, nil
}

// locate returns the folder of one of the operator's skills, or nothing.
func (l *Library) locate(name string) string {
	if name != filepath.Base(name) || strings.HasPrefix(name, ".") || name == "/" {
		return ""
	}
	// The second look is for a replacement that ended between the other two.
	for _, dir := range []string{l.path(name), l.path(replacedDir, name), l.path(name)} {
		if exists(dir) {
			return dir
		}
	}
	return ""
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func openFolder(dir, name string) (*Folder, error) {
	if _, err := os.Readlink(dir); err == nil {
		return nil, errors.New("it is a link, which leaves the skills folder; copy the folder there instead")
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil, errors.Unwrap(err) // without the host's path
	}
	folder, err := readFolder(root)
	if err == nil && folder.Name != name {
		folder.Close()
		return nil, fmt.Errorf("its %s names it %q; give the folder that name", mainFile, folder.Name)
	}
	return folder, err
}
