package importer

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"golang.org/x/sys/unix"

	"remora/adapters/console"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/internal/filelock"
)

// markFile says that all else in the target folder is an import's, and may be replaced.
const markFile = ".importing"

// mirror makes one data folder like another.
type mirror struct {
	from, to string
	inPlace  bool
	// skipped names what, at the top of either folder, is not touched.
	skipped []string
}

func newMirror(source string, target Target) (*mirror, error) {
	m := &mirror{skipped: append(datadir.Local(), datadir.Database, markFile)}
	if target.Bucket.Bucket != "" {
		m.skipped = append(m.skipped, artifactsFolder)
	}
	var err error
	if m.from, err = filepath.EvalSymlinks(source); err != nil {
		return nil, err
	}
	if m.to, err = resolve(target.Data); err != nil {
		return nil, err
	}
	from, _ := os.Stat(m.from)
	to, _ := os.Stat(m.to)
	m.inPlace = os.SameFile(from, to)
	down, _ := filepath.Rel(m.from, m.to)
	up, _ := filepath.Rel(m.to, m.from)
	if !m.inPlace && (filepath.IsLocal(down) || filepath.IsLocal(up)) {
		return nil, fmt.Errorf("of %s and REMORA_DATA (%s), neither may lie inside the other", source, target.Data)
	}
	return m, nil
}

// resolve follows the links on an absolute path that need not exist.
func resolve(path string) (string, error) {
	if exists(path) {
		return filepath.EvalSymlinks(path)
	}
	parent, err := resolve(filepath.Dir(path))
	return filepath.Join(parent, filepath.Base(path)), err
}

func (m *mirror) claim() error {
	if m.inPlace || exists(filepath.Join(m.to, markFile)) {
		return nil
	}
	if err := os.MkdirAll(m.to, 0o700); err != nil {
		return fmt.Errorf("REMORA_DATA: %w", err)
	}
	entries, err := os.ReadDir(m.to)
	if err != nil {
		return err
	}
	for _, entry := range entries {
		// A cluster makes the first two by merely starting.
		if !slices.Contains([]string{filelock.Folder, console.TokenFile, "lost+found"}, entry.Name()) {
			return fmt.Errorf("REMORA_DATA (%s) is not empty: it holds %s", m.to, entry.Name())
		}
	}
	return os.WriteFile(filepath.Join(m.to, markFile), nil, 0o600)
}

func (m *mirror) release() error {
	if m.inPlace {
		return nil
	}
	return os.Remove(filepath.Join(m.to, markFile))
}

// list returns a folder's files, folders and links. Sockets and pipes mean nothing without their process.
func (m *mirror) list(top, dir string) ([]fs.DirEntry, error) {
	entries, err := os.ReadDir(filepath.Join(top, dir))
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return dir == "." && slices.Contains(m.skipped, e.Name()) || e.Type()&^(fs.ModeDir|fs.ModeSymlink) != 0
	}), err
}

func (m *mirror) copy(ctx context.Context, dir string) error {
	if m.inPlace {
		return nil
	}
	wanted, err1 := m.list(m.from, dir)
	present, err2 := m.list(m.to, dir)
	if err := errors.Join(err1, err2); err != nil {
		return err
	}
	types := map[string]fs.FileMode{}
	for _, entry := range wanted {
		types[entry.Name()] = entry.Type()
	}
	for _, entry := range present {
		if kind, ok := types[entry.Name()]; !ok || kind != entry.Type() {
			if err := os.RemoveAll(filepath.Join(m.to, dir, entry.Name())); err != nil {
				return err
			}
		}
	}
	for _, entry := range wanted {
		if err := errors.Join(m.copyEntry(ctx, filepath.Join(dir, entry.Name())), ctx.Err()); err != nil {
			return err
		}
	}
	return disk.SyncFolder(filepath.Join(m.to, dir))
}

// copyEntry keeps times too: open approvals rest on them, and links expire by them.
func (m *mirror) copyEntry(ctx context.Context, path string) error {
	from, to := filepath.Join(m.from, path), filepath.Join(m.to, path)
	info, err := os.Lstat(from)
	if err != nil {
		return err
	}
	switch old, missing := os.Lstat(to); {
	case info.IsDir():
		if err = errors.Join(os.MkdirAll(to, 0o700), os.Chmod(to, 0o700)); err == nil {
			err = m.copy(ctx, path)
		}
	case missing == nil && old.Mode() == info.Mode() && old.Size() == info.Size() && old.ModTime().Equal(info.ModTime()):
		// The time is set last, so an earlier try finished it.
		return nil
	case missing == nil:
		if err = os.Remove(to); err != nil {
			return err
		}
		fallthrough
	default:
		err = copyContent(from, to, info)
	}
	if owner, ok := info.Sys().(*syscall.Stat_t); ok && err == nil && os.Getuid() == 0 {
		err = os.Lchown(to, int(owner.Uid), int(owner.Gid))
	}
	if err == nil && info.Mode().Type() != fs.ModeSymlink {
		err = os.Chmod(to, info.Mode().Perm())
	}
	if err != nil {
		return err
	}
	when := unix.NsecToTimespec(info.ModTime().UnixNano())
	return unix.UtimesNanoAt(unix.AT_FDCWD, to, []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW)
}

func copyContent(from, to string, info fs.FileInfo) error {
	if info.Mode().Type() == fs.ModeSymlink {
		target, err := os.Readlink(from)
		if err != nil {
			return err
		}
		return os.Symlink(target, to)
	}
	in, err := os.Open(from)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, in)
	return errors.Join(err, out.Sync(), out.Close())
}

// verify compares the content of every file and link under dir, and returns how many there are.
func (m *mirror) verify(ctx context.Context, dir string) (files int, err error) {
	if m.inPlace {
		return 0, nil
	}
	entries, err := m.list(m.from, dir)
	for i := 0; err == nil && i < len(entries); i++ {
		path, n := filepath.Join(dir, entries[i].Name()), 1
		if entries[i].IsDir() {
			n, err = m.verify(ctx, path)
		} else {
			err = errors.Join(m.verifyFile(path), ctx.Err())
		}
		files += n
	}
	return files, err
}

func (m *mirror) verifyFile(path string) error {
	want, err1 := fingerprint(filepath.Join(m.from, path))
	got, err2 := fingerprint(filepath.Join(m.to, path))
	if err := errors.Join(err1, err2); err != nil || want == got {
		return err
	}
	// Without it, the next try copies it again.
	return errors.Join(fmt.Errorf("%s did not arrive as it was sent", path), os.Remove(filepath.Join(m.to, path)))
}

func fingerprint(path string) (string, error) {
	if target, err := os.Readlink(path); err == nil {
		return "→" + target, nil
	}
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return string(hash.Sum(nil)), err
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
