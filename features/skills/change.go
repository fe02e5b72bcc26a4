package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"remora/internal/filelock"
)

// Add takes a SKILL.md or a zip of a skill's folder. It replaces a skill of the same name, whole or not at all.
func (l *Library) Add(upload io.Reader) (skill Skill, err error) {
	raw, err := io.ReadAll(io.LimitReader(upload, MostBytes+1))
	if err != nil {
		return Skill{}, err
	}
	if len(raw) > MostBytes {
		return Skill{}, invalid(errTooBig)
	}
	files, err := uploadedFiles(raw)
	if err != nil {
		return Skill{}, invalid(err)
	}
	err = l.change(func() error {
		if skill, err = l.unpack(files); err != nil {
			return err
		}
		home, old := l.path(skill.Name), l.path(replacedDir, skill.Name)
		if exists(home) {
			if err := errors.Join(os.RemoveAll(old), os.Rename(home, old)); err != nil {
				return err
			}
		}
		if err := os.Rename(l.path(workDir), home); err != nil {
			return err
		}
		return os.RemoveAll(old)
	})
	skill.OwnersOnly = builtins()[skill.Name].OwnersOnly
	return skill, err
}

func invalid(err error) error { return fmt.Errorf("%w: %w", ErrInvalid, err) }

// unpack writes files to the work folder and checks them as any skill's.
func (l *Library) unpack(files []uploadedFile) (Skill, error) {
	if err := os.Mkdir(l.path(workDir), 0o755); err != nil {
		return Skill{}, err
	}
	root, err := os.OpenRoot(l.path(workDir))
	if err != nil {
		return Skill{}, err
	}
	defer root.Close()
	// Links come last, so that nothing is written through one.
	slices.SortStableFunc(files, func(a, b uploadedFile) int { return cmp.Compare(a.kind, b.kind) })
	for _, file := range files {
		switch err := file.write(root); {
		case err == nil:
		case file.kind == fs.ModeSymlink, errors.Is(err, fs.ErrExist), errors.Is(err, syscall.ENOTDIR), errors.Is(err, syscall.ENAMETOOLONG):
			return Skill{}, invalid(err)
		default:
			return Skill{}, err
		}
	}
	folder, err := readFolder(root)
	if err != nil {
		return Skill{}, invalid(err)
	}
	return folder.Skill, nil
}

// Delete removes a skill. A built-in stays deleted, also after an upgrade.
func (l *Library) Delete(name string) error {
	return l.change(func() error {
		builtin := builtins()[name].Platform
		if l.locate(name) == "" && (!builtin || exists(l.path(deletedDir, name))) {
			return fmt.Errorf("%w %q", ErrUnknown, name)
		}
		if builtin {
			if err := os.WriteFile(l.path(deletedDir, name), nil, 0o644); err != nil {
				return err
			}
		} else if profiles := l.profilesNaming(name); len(profiles) > 0 {
			return fmt.Errorf("%w: first take %q out of these profiles: %s", ErrInUse, name, strings.Join(profiles, ", "))
		}
		if err := os.RemoveAll(l.path(replacedDir, name)); err != nil || !exists(l.path(name)) {
			return err
		}
		return os.Rename(l.path(name), l.path(workDir))
	})
}

func (l *Library) profilesNaming(skill string) (names []string) {
	for _, p := range l.profiles.All() {
		if slices.Contains(p.Skills, skill) {
			names = append(names, p.Name)
		}
	}
	return names
}

// change runs do while no other process changes the library. The work folder is absent before, and removed after.
func (l *Library) change(do func() error) error {
	if err := errors.Join(os.MkdirAll(l.path(deletedDir), 0o700), os.MkdirAll(l.path(replacedDir), 0o700)); err != nil {
		return err
	}
	unlock, err := filelock.Take(context.Background(), l.path(lockFile))
	if err != nil {
		return err
	}
	defer unlock()
	if err := os.RemoveAll(l.path(workDir)); err != nil {
		return err
	}
	defer os.RemoveAll(l.path(workDir))
	if err := do(); err != nil {
		return err
	}
	_, err = l.List()
	return err
}
