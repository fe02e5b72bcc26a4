package backup

import (
	"archive/tar"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"remora/internal/datadir"
)

var errForeign = errors.New("it is not an archive made by `remora backup`")

// archive is being read, and is past its manifest.
type archive struct {
	manifest
	zipped *gzip.Reader
	tar    *tar.Reader
}

func openArchive(in io.Reader) (*archive, error) {
	zipped, err := gzip.NewReader(in)
	if errors.Is(err, gzip.ErrHeader) || errors.Is(err, io.EOF) {
		return nil, errForeign
	} else if err != nil {
		return nil, explain(err)
	}
	a := &archive{zipped: zipped, tar: tar.NewReader(zipped)}
	first, err := a.tar.Next()
	if err == nil && first.Name == manifestName {
		err = json.NewDecoder(io.LimitReader(a.tar, 1<<16)).Decode(&a.manifest)
	}
	if a.Layout > 0 {
		return a, nil
	}
	// Whether it is another file or a ruined backup shows in whether its gzip stream is sound.
	if _, broken := io.Copy(io.Discard, io.LimitReader(zipped, 1<<20)); err != nil && broken != nil {
		return nil, explain(broken)
	}
	return nil, errForeign
}

// explain words a failure to read the archive.
func explain(err error) error {
	if _, system := errors.AsType[*fs.PathError](err); system || err == nil {
		return err
	} else if errors.Is(err, io.ErrUnexpectedEOF) {
		return errors.New("it is cut off: copy it again, or use an earlier backup")
	}
	return fmt.Errorf("it is damaged (%w): copy it again, or use an earlier backup", err)
}

// unpacker fills an empty folder.
type unpacker struct {
	root *os.Root
	// owner, if set, is given every file.
	owner *unix.Stat_t
	// folders are in the order they came. Nothing is made anywhere else, and so never through a link.
	folders []*tar.Header
	made    map[string]bool
	report  Report
}

func (u *unpacker) unpack(a *archive) error {
	for {
		entry, err := a.tar.Next()
		switch {
		case errors.Is(err, io.EOF):
			// The checksum comes after tar's end.
			_, err = io.Copy(io.Discard, a.zipped)
			return explain(err)
		case err != nil:
			return explain(err)
		case entry.Name == top+"/" && entry.Typeflag == tar.TypeDir:
			continue
		}
		if err := u.check(entry); err != nil {
			return err
		}
		if err := u.create(entry, a.tar); errors.Is(err, fs.ErrExist) {
			return fmt.Errorf("it holds %q twice, or this disk takes it for another name", entry.Name)
		} else if err != nil {
			return err
		}
	}
}

// check refuses an entry, or turns its name into a path in the folder.
func (u *unpacker) check(entry *tar.Header) error {
	name, inside := strings.CutPrefix(strings.TrimSuffix(entry.Name, "/"), top+"/")
	switch {
	case !inside || !filepath.IsLocal(name) || path.Clean(name) != name || !u.made[path.Dir(name)]:
		return fmt.Errorf("its path %q may lead out of the data folder", entry.Name)
	case entry.Typeflag == tar.TypeSymlink && !staysInside(name, entry.Linkname):
		return fmt.Errorf("its link %q, to %q, may lead out of the data folder", entry.Name, entry.Linkname)
	case !slices.Contains([]byte{tar.TypeReg, tar.TypeDir, tar.TypeSymlink}, entry.Typeflag):
		return fmt.Errorf("its entry %q is not a file, a folder or a symbolic link", entry.Name)
	case name == staging || slices.Contains(datadir.Local(), name) || entry.Typeflag == tar.TypeSymlink && matches(followed, name):
		return fmt.Errorf("it holds %q, which no backup does", entry.Name)
	}
	entry.Name = name
	return nil
}

func (u *unpacker) create(entry *tar.Header, content io.Reader) error {
	switch entry.Typeflag {
	case tar.TypeDir:
		u.folders = append(u.folders, entry)
		u.made[entry.Name] = true
		return u.root.Mkdir(entry.Name, 0o700)
	case tar.TypeSymlink:
		if err := u.root.Symlink(entry.Linkname, entry.Name); err != nil {
			return err
		}
		return u.setAttributes(entry)
	}
	file, err := u.root.OpenFile(entry.Name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err := io.Copy(file, content); err != nil {
		return explain(err)
	}
	u.report.Files++
	u.report.Bytes += entry.Size
	return errors.Join(u.setAttributes(entry), file.Sync())
}

// setAttributes sets an entry's time, owner and mode.
func (u *unpacker) setAttributes(entry *tar.Header) error {
	parent, err := u.root.Open(path.Dir(entry.Name))
	if err != nil {
		return err
	}
	defer parent.Close()
	when := unix.NsecToTimespec(entry.ModTime.UnixNano())
	err = unix.UtimesNanoAt(int(parent.Fd()), path.Base(entry.Name), []unix.Timespec{when, when}, unix.AT_SYMLINK_NOFOLLOW)
	if err == nil && u.owner != nil {
		err = u.root.Lchown(entry.Name, int(u.owner.Uid), int(u.owner.Gid))
	}
	if err == nil && entry.Typeflag != tar.TypeSymlink {
		err = u.root.Chmod(entry.Name, fs.FileMode(entry.Mode).Perm())
	}
	return err
}

// finishFolders sets the folders' attributes, innermost first. Until then they can all be written, and removed.
func (u *unpacker) finishFolders() error {
	for _, entry := range slices.Backward(u.folders) {
		folder, err := u.root.Open(entry.Name)
		if err != nil {
			return err
		}
		if path.Dir(entry.Name) == "." {
			entry.Mode |= 0o700 // or it could not be moved into place
		}
		if err := errors.Join(u.setAttributes(entry), folder.Sync(), folder.Close()); err != nil {
			return err
		}
	}
	return nil
}
