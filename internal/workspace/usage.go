package workspace

import (
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// leastCharge makes a quota bound the number of files too.
	leastCharge = 4096
	// A count is trusted for this long, and only with this much to spare.
	countLife  = 5 * time.Minute
	countSlack = 64 << 20
	// A scratch file older than this was left by a crash, and its chat cannot delete it.
	scratchLife = 10 * time.Minute
)

// usageCache keeps the last count, so that most calls need not visit every file. Whoever writes, in whichever
// process, a workspace cannot have grown by much unless the disk's free space has shrunk.
type usageCache struct {
	mu      sync.Mutex
	bytes   int64
	counted time.Time
	// free is the disk's at the last look, and shrunk the sum of its falls since the count.
	free, shrunk int64

	// size is the last result of folders.size, with when it came and how long it took.
	size   int64
	sized  time.Time
	sizing time.Duration

	// calls counts the calls that are being watched, and lastCall is when one last ended, in Unix nanoseconds.
	calls, lastCall atomic.Int64
}

// used returns the bytes that count against the quota. An earlier count stands in if the truth is well below mark.
func (s storage) used(mark int64) int64 {
	u := &s.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	var disk unix.Statfs_t
	err := unix.Statfs(s.dirs.files, &disk)
	free := int64(disk.Bfree * uint64(disk.Bsize))
	u.shrunk += max(0, u.free-free)
	u.free = free
	// A new file counts twice. Some network disks report no size at all.
	if err != nil || free == 0 || time.Since(u.counted) > countLife || u.bytes+2*u.shrunk+countSlack > mark {
		u.bytes, u.counted, u.shrunk = s.count(), time.Now(), 0
	}
	return u.bytes
}

// count adds up the files, the copy of each that checkpoints hold or soon will, the artifacts and the work in progress.
func (s storage) count() int64 {
	recent := counter{since: time.Now().Add(-scratchLife).UnixNano()}
	return counter{copied: !s.pool}.trees(s.dirs.files) + counter{}.trees(s.dirs.artifacts) + recent.trees(s.dirs.scratch())
}

// counter is how a tree is counted: with copies or not, and only what has changed since a time in Unix nanoseconds.
type counter struct {
	copied bool
	since  int64
	// blind, if set, is raised by a folder that cannot be looked into.
	blind *bool
}

func (t counter) trees(dirs ...string) (total int64) {
	for _, dir := range dirs {
		total += t.folder(unix.AT_FDCWD, dir, 0)
	}
	return total
}

// folder passes over what vanishes or cannot be read. Like a scan, it follows no link.
func (t counter) folder(parent int, name string, depth int) (total int64) {
	fd, err := openFolder(parent, name)
	if err != nil {
		t.miss(errors.Is(err, unix.EACCES))
		return 0
	}
	defer unix.Close(fd)
	entries, _ := readEntries(fd)
	for _, e := range entries {
		var st unix.Stat_t
		if err := unix.Fstatat(fd, e.Name(), &st, unix.AT_SYMLINK_NOFOLLOW); err != nil {
			t.miss(errors.Is(err, unix.EACCES))
			continue
		}
		if st.Ctim.Nano() >= t.since {
			total += max(st.Size, st.Blocks*512, leastCharge)
		}
		switch format := st.Mode & unix.S_IFMT; {
		case format == unix.S_IFDIR && depth >= deepest:
			t.miss(true)
		case format == unix.S_IFDIR:
			inner := t
			inner.copied = t.copied && !isPackageFolder(fd, e.Name(), depth)
			total += inner.folder(fd, e.Name(), depth+1)
		case format == unix.S_IFREG && t.copied && st.Size <= LargestCopied:
			total += st.Size
		}
	}
	return total
}

func (t counter) miss(missed bool) {
	if missed && t.blind != nil {
		*t.blind = true
	}
}
