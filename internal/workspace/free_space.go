package workspace

import (
	"errors"
	"io"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"remora/internal/disk"
	"remora/locales"
)

const (
	// smallCopy may go into the margin, so that a card's attachment can be sent from a full disk.
	smallCopy = 256 << 10
	copyStep  = 8 << 20
)

// ErrDiskFull says that the disk has no room for chats, and how to free some.
var ErrDiskFull = locales.New("disk.full")

var (
	// A guest has no tool that deletes.
	errGuestDiskFull = locales.New("disk.guest_full")
	errTooLarge      = locales.New("disk.too_large")
)

// Spare returns how many bytes the chat may still put on the disk, in files or in copies
// for undo, without taking the room that the bot keeps for itself. The quota is apart from it.
func (w *Workspace) Spare() int64 { return w.storage.spare() }

func (s storage) spare() int64 {
	s.dirs.makeRoom()
	space := s.dirs.space()
	// One chat's runaway file must not keep the others from saving a photo.
	if space.Tight() && s.limits.Reserve != nil && space.Modest(s.recentSize()) {
		s.limits.Reserve.Share(space)
		return max(0, s.dirs.space().SpareForModest())
	}
	return max(0, space.Spare())
}

// recentSize is the size as last measured, so that not every write has to visit all files.
func (s storage) recentSize() int64 {
	u := s.usage
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.sized) > watchEvery+4*u.sizing {
		began := time.Now()
		u.size = s.dirs.size()
		u.sized, u.sizing = time.Now(), time.Since(began)
	}
	return u.size
}

// size is all that the chat keeps on the disk.
func (d *folders) size() (total int64) {
	for _, dir := range []string{d.files, d.private, d.artifacts} {
		total += counter{}.folder(unix.AT_FDCWD, dir, 0)
	}
	return total
}

// IsDiskFull reports whether a write was refused, or failed, for want of room on the disk rather than in a quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, ErrDiskFull) || errors.Is(err, errGuestDiskFull) || errors.Is(err, errTooLarge) || disk.IsFull(err)
}

// space is that of the fuller disk, if the files and the private folder are on two.
func (d *folders) space() disk.Space {
	files, private := disk.Measure(d.files), disk.Measure(d.private)
	if private.Spare() < files.Spare() {
		return private
	}
	return files
}

// diskFull raises the alarm for the owners, and returns what the chat is told.
func (s storage) diskFull() locales.Text {
	s.limits.Reserve.Alarm()
	if s.guest {
		return errGuestDiskFull
	}
	return ErrDiskFull
}

// fitsDisk returns nil if size fits, and else says whether the disk is full or the file too large.
func (s storage) fitsDisk(size int64) error {
	spare := s.spare()
	if spare == 0 {
		return s.diskFull()
	} else if size < spare {
		return nil
	}
	s.limits.Reserve.Refused(size)
	advice := locales.New("disk.free_some")
	if s.guest {
		advice = locales.New("disk.try_later")
	}
	return errTooLarge.With("Left", humanize.Bytes(uint64(spare))).Nest("Advice", advice)
}

// Copy is io.Copy into a file of the chat's. It stops, with a sentence that says so, before the disk's margin.
func (w *Workspace) Copy(to io.Writer, from io.Reader) (total int64, err error) {
	for {
		step := min(max(w.Spare(), smallCopy-total), copyStep)
		n, err := io.CopyN(to, from, step+1)
		total += n
		switch {
		case errors.Is(err, io.EOF):
			return total, nil
		case disk.IsFull(err), err == nil && step == 0:
			return total, w.storage.diskFull()
		case err != nil:
			return total, err
		}
	}
}
