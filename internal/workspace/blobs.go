package workspace

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"go.etcd.io/bbolt"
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

// keep saves the content at path, unless the same is saved already, and sets the state's Size and Sum.
func (j *journal) keep(root *os.Root, path string, s *state) error {
	if s.Kind == link {
		target, err := root.Readlink(path)
		j.keepSmall([]byte(target), s)
		return err
	}
	in, info, err := openRegular(root, path)
	if err != nil {
		return err
	}
	defer in.Close()
	// Bytes appended from now on change its stamp, and are the next scan's.
	size := min(info.Size(), LargestCovered)
	if size <= smallBlob {
		content := make([]byte, size)
		n, err := io.ReadFull(in, content)
		j.keepSmall(content[:n], s)
		return err
	}
	if s.Sum, s.Size, err = hash(io.Discard, io.NewSectionReader(in, 0, size)); err != nil {
		return err
	}
	if _, err := os.Stat(j.object(s.Sum)); err == nil {
		return nil
	}
	temp, err := j.w.stage(0o600, func(out io.Writer) (err error) {
		s.Sum, s.Size, err = hash(out, io.NewSectionReader(in, 0, size))
		return err
	})
	if err != nil {
		return err
	}
	defer os.Remove(temp)
	j.newFiles = true
	j.w.unswept += s.Size
	return errors.Join(os.MkdirAll(filepath.Join(j.dir, objectsDir), 0o700), os.Rename(temp, j.object(s.Sum)))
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
		j.w.unswept += s.Size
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
		dir, err := os.Open(filepath.Join(j.dir, objectsDir))
		if err != nil {
			return err
		}
		if err := errors.Join(dir.Sync(), dir.Close()); err != nil {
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

// recall writes out a state's content, and fails if it is not what was saved.
func (j *journal) recall(out io.Writer, s state) error {
	var in io.Reader = bytes.NewReader(j.get(blobsBucket, s.Sum[:]))
	if object, err := os.Open(j.object(s.Sum)); err == nil {
		defer object.Close()
		in = object
	}
	sum, _, err := hash(out, in)
	if err == nil && sum != s.Sum {
		return errors.New("the saved copy is damaged")
	}
	return err
}
