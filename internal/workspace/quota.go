package workspace

import (
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"remora/internal/disk"
	"remora/locales"
)

// Limits bound what each chat keeps on disk. Sizes are in bytes.
type Limits struct {
	// Quota of zero means none. GuestQuota takes its place for people let in by a wildcard.
	Quota, GuestQuota int64
	// CheckpointLife and CheckpointSize bound the old versions that undo keeps.
	CheckpointLife time.Duration
	CheckpointSize int64
	// AttachmentLife is how long a received file stays if nothing changes it. Zero means for ever.
	AttachmentLife time.Duration
	// Reserve, if set, is drawn on when the disk is full.
	Reserve *disk.Reserve
}

// DefaultLimits has no quota, which is the operator's to set.
func DefaultLimits() Limits {
	return Limits{CheckpointLife: 14 * 24 * time.Hour, CheckpointSize: 1_000_000_000}
}

// NewPool returns a folder that chats share, which has a quota and no checkpoints.
func NewPool(dir, private string, quota int64) *Workspace {
	w := New(dir, private)
	w.storage.pool = true
	w.limits.Quota = quota
	return w
}

// storage tells how much more a view may store, within its quota and the disk's free space.
type storage struct {
	dirs   *folders
	limits *Limits
	usage  *usageCache
	// guest selects the guests' quota. A pool keeps no copies for undo.
	guest, pool bool
}

func (s storage) quota() int64 {
	if s.guest {
		return s.limits.GuestQuota
	}
	return s.limits.Quota
}

// Use says what the files take, and how much more the quota and the disk both have room for.
func (w *Workspace) Use() locales.Text {
	left := w.Spare()
	if w.storage.quota() > 0 { // A new file counts twice.
		left = min(left, (w.storage.quota()-w.storage.used(0))/2)
	}
	text := locales.New("quota.use_unbounded")
	if left <= 0 {
		text = locales.New("quota.use_full")
	} else if left < humanize.PByte { // Some network disks report no size.
		text = locales.New("quota.use").With("Left", humanize.Bytes(uint64(left)))
	}
	return text.With("Used", humanize.Bytes(uint64(counter{}.folder(unix.AT_FDCWD, w.dirs.files, 0))))
}

// Room returns nil if so many more bytes fit the quota and the disk, or else a sentence that says how to free room.
func (w *Workspace) Room(size int64) error { return w.storage.room(size) }

func (s storage) room(size int64) error {
	if s.quota() > 0 {
		if used := s.used(s.quota() - size); used+size >= s.quota() {
			return s.full(used)
		}
	}
	return s.fitsDisk(size)
}

// full says that the quota is used up.
func (s storage) full(used int64) locales.Text {
	text := locales.New("quota.full")
	if s.pool {
		text = locales.New("quota.pool_full")
	} else if s.guest { // a guest has no tool that deletes
		text = locales.New("quota.guest_full")
	}
	return text.With("Used", humanize.Bytes(uint64(used))).With("Limit", humanize.Bytes(uint64(s.quota())))
}

// roomToCopy reports whether a copy fits. Only a large file's is held to the quota, which counts the others twice anyway.
func (s storage) roomToCopy(size, spare int64) bool {
	return size <= spare && (size <= LargestCopied || s.room(size) == nil)
}

// historyRoom is what old versions may take: they give way to the present files. Past the quota
// they stay, since nothing more is written, and one runaway command should not cost every undo.
func (s storage) historyRoom() int64 {
	size := s.limits.CheckpointSize
	if s.quota() == 0 {
		return size
	}
	if left := s.quota() - s.used(s.quota()-size); left > 0 {
		return min(size, left)
	}
	return size
}
