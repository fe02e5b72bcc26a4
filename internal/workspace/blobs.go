package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"

	"remora/internal/disk"
)

const (
	// Small content goes into the journal, so that thousands of files share one flush to disk.
	smallBlob  = 32 << 10
	smallBatch = 4 << 20
	objectsDir = "objects"
)

func (j *journal) object(sum digest) string {
	return filepath.Join(j.dir, objectsDir, hex.EncodeToString(sum[:]))
}

// listDigests lists a folder whose files are named by digests.
func listDigests(dir string) (sums []digest) {
	entries, _ := os.ReadDir(dir)
	for _, e := range entries {
		if sum, _ := hex.DecodeString(e.Name()); len(sum) == len(digest{}) {
			sums = append(sums, digest(sum))
		}
	}
	return sums
}

var errNoRoom = errors.New("there is no room for a copy")

// keep saves the content at path, unless the same is saved already, and sets the state's Size and Sum.
// Without mayCopy, it only looks for the same.
func (j *journal) keep(root *os.Root, path string, s *state, mayCopy bool) error {
	if s.Kind == link {
		target, err := root.Readlink(path)
		j.keepSmall([]byte(target), s)
		return err
	}
	in, err := openToKeep(root, path)
	if err != nil {
		return err
	}
	defer in.Close()
	return j.keepContent(in, s, mayCopy)
}

// openToKeep opens a file even if a command has taken away the right to read it.
func openToKeep(root *os.Root, path string) (*os.File, error) {
	in, _, err := openRegular(root, path)
	if !errors.Is(err, fs.ErrPermission) {
		return in, err
	}
	info, gone := root.Lstat(path)
	if gone != nil || !info.Mode().IsRegular() || root.Chmod(path, info.Mode()|0o400) != nil {
		return nil, err
	}
	in, _, err = openRegular(root, path)
	_ = root.Chmod(path, info.Mode())
	return in, err
}

func (j *journal) hasRoom(size int64) bool {
	if j.spare == nil {
		j.spare = new(j.h.storage.spare())
	}
	return j.h.storage.roomToCopy(size, *j.spare)
}

func (j *journal) keepContent(in *os.File, s *state, mayCopy bool) error {
	info, err := in.Stat()
	if err != nil {
		return err
	}
	// Bytes appended from now on change its stamp, and are the next scan's.
	size := info.Size()
	fits := j.hasRoom(size) && mayCopy
	if size <= smallBlob {
		content := make([]byte, size)
		n, err := io.ReadFull(in, content)
		if !fits && n > 0 {
			if sum := sha256.Sum256(content[:n]); j.get(blobsBucket, sum[:]) == nil {
				return errNoRoom
			}
		}
		*j.spare -= min(size, *j.spare)
		j.keepSmall(content[:n], s)
		return err
	}
	if size > LargestCopied && mayCopy && !fits {
		return errNoRoom
	}
	if s.Sum, s.Size, err = hash(io.Discard, io.NewSectionReader(in, 0, size)); err != nil {
		return err
	}
	if _, err := os.Stat(j.object(s.Sum)); err == nil {
		return nil
	} else if !fits {
		return errNoRoom
	}
	temp, err := j.h.dirs.writeTemp(0o600, func(out io.Writer) (err error) {
		s.Sum, s.Size, err = hash(out, io.NewSectionReader(in, 0, size))
		return err
	})
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	*j.spare -= size
	return j.addObject(temp, *s, os.Rename)
}

// adoptContent is keepContent for a file that nothing else can reach, so that a link does for a copy.
func (j *journal) adoptContent(in *os.File, name string, s *state) (err error) {
	if s.Sum, s.Size, err = hash(io.Discard, in); err != nil {
		return err
	}
	if _, err := os.Stat(j.object(s.Sum)); err == nil {
		return nil
	}
	// A link leaves the held file in place, which the journal still refers to until the next commit.
	if err = errors.Join(in.Chmod(0o600), in.Sync(), j.addObject(name, *s, os.Link)); err != nil {
		err = j.addObject(name, *s, os.Rename)
	}
	return err
}

func (j *journal) addObject(source string, s state, move func(from, to string) error) error {
	j.newFiles = true
	j.h.unswept += s.Size
	return errors.Join(os.MkdirAll(filepath.Join(j.dir, objectsDir), 0o700), move(source, j.object(s.Sum)))
}

func hash(out io.Writer, in io.Reader) (digest, int64, error) {
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(sum, out), in)
	return digest(sum.Sum(nil)), size, err
}

func (j *journal) keepSmall(content []byte, s *state) {
	s.Sum, s.Size = sha256.Sum256(content), int64(len(content))
	if j.small[s.Sum] == nil && len(content) > 0 && j.get(blobsBucket, s.Sum[:]) == nil {
		j.small[s.Sum] = content
		j.smallSize += len(content)
		j.h.unswept += s.Size
	}
}

func (j *journal) flushIfFull() error {
	if j.smallSize < smallBatch {
		return nil
	}
	return j.update(func(*bbolt.Tx) error { return nil })
}

// update commits a change together with the blobs that it may refer to.
func (j *journal) update(write func(*bbolt.Tx) error) error {
	if j.newFiles {
		if err := disk.SyncFolder(filepath.Join(j.dir, objectsDir)); err != nil {
			return err
		}
	}
	small := j.small
	j.small, j.smallSize, j.newFiles = map[digest][]byte{}, 0, false
	return j.db.Update(func(tx *bbolt.Tx) error {
		for _, sum := range slices.SortedFunc(maps.Keys(small), func(a, b digest) int { return bytes.Compare(a[:], b[:]) }) {
			if err := tx.Bucket(blobsBucket).Put(sum[:], small[sum]); err != nil {
				return err
			}
		}
		return write(tx)
	})
}

// readBlob writes out a state's content, and fails if it is not what was saved.
func (j *journal) readBlob(out io.Writer, s state) error {
	var in io.Reader = bytes.NewReader(j.get(blobsBucket, s.Sum[:]))
	if object, err := os.Open(j.object(s.Sum)); err == nil {
		defer object.Close()
		in = io.LimitReader(object, s.Size)
	}
	sum, _, err := hash(out, in)
	if err == nil && sum != s.Sum {
		return errors.New("the saved copy is damaged")
	}
	return err
}
