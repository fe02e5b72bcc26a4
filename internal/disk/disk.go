// Package disk keeps room on the data folder's disk that no chat can take, so that the bot can always answer and delete.
package disk

import (
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"
)

// Chats leave a sixteenth of the disk free, within these bounds.
const (
	leastMargin = 4 << 20
	mostMargin  = 256 << 20
	// filesMargin is in files, on a disk that bounds their number.
	filesMargin = 20_000
)

// Space is a disk's, in bytes.
type Space struct {
	Size, Free int64
	// Crowded means that the disk can hold few more files, however small.
	Crowded bool
}

// Measure looks at the disk that holds a path, or will once it is made.
func Measure(path string) Space {
	var st unix.Statfs_t
	err := unix.Statfs(path, &st)
	if parent := filepath.Dir(path); errors.Is(err, fs.ErrNotExist) && parent != path {
		return Measure(parent)
	}
	// Some network disks report no size at all.
	if err != nil || st.Blocks == 0 {
		return Space{Size: math.MaxInt64 / 4, Free: math.MaxInt64 / 4}
	}
	return Space{
		Size: int64(st.Blocks * uint64(st.Bsize)), Free: int64(st.Bavail * uint64(st.Bsize)),
		Crowded: st.Ffree < min(st.Files/8, filesMargin),
	}
}

// Margin is the free space that chats must leave.
func (s Space) Margin() int64 { return min(max(s.Size/16, leastMargin), mostMargin) }

// Spare is what chats may still take. It is negative once they are into the margin.
func (s Space) Spare() int64 {
	if s.Crowded {
		return -1
	}
	return s.Free - s.Margin()
}

// writeZeros takes room where the system has no quicker way.
func writeZeros(file *os.File, from, size int64) error {
	zeros := make([]byte, min(size, 1<<20))
	for end := from + size; from < end; from += int64(len(zeros)) {
		if _, err := file.WriteAt(zeros[:min(end-from, int64(len(zeros)))], from); err != nil {
			return err
		}
	}
	return nil
}

// IsFull reports whether an error comes from a disk, or a user's share of it, that has no room.
func IsFull(err error) bool { return errors.Is(err, unix.ENOSPC) || errors.Is(err, unix.EDQUOT) }

// SyncFolder makes the names in a folder durable, after a file was made, renamed or removed there.
func SyncFolder(dir string) error {
	folder, err := os.Open(dir)
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
