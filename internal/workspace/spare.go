package workspace

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"

	"remora/internal/chat"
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
func (w *Workspace) Spare() int64 {
	w.MakeRoom()
	space := w.space()
	// One chat's runaway file must not keep the others from saving a photo.
	if space.Tight() && w.limits.Reserve != nil && space.Modest(w.recentSize()) {
		w.limits.Reserve.Share(space)
		return max(0, w.space().SpareForModest())
	}
	return max(0, space.Spare())
}

// recentSize spares a visit to every file for each one that is written.
func (w *Workspace) recentSize() int64 {
	g := &w.gauge
	g.mu.Lock()
	defer g.mu.Unlock()
	if time.Since(g.sized) > watchEvery+4*g.sizing {
		began := time.Now()
		g.size = w.size()
		g.sized, g.sizing = time.Now(), time.Since(began)
	}
	return g.size
}

// size is all that the chat keeps on the disk.
func (w *Workspace) size() (total int64) {
	for _, dir := range []string{w.dir, w.private, w.artifacts} {
		total += tally{}.folder(unix.AT_FDCWD, dir, 0)
	}
	return total
}

// IsDiskFull reports whether a write was refused, or failed, for want of room on the disk rather than in a quota.
func IsDiskFull(err error) bool {
	return errors.Is(err, ErrDiskFull) || errors.Is(err, errGuestDiskFull) || errors.Is(err, errTooLarge) || disk.IsFull(err)
}

// space is that of the fuller disk, if the files and the private folder are on two.
func (w *Workspace) space() disk.Space {
	files, private := disk.Measure(w.dir), disk.Measure(w.private)
	if private.Spare() < files.Spare() {
		return private
	}
	return files
}

// MakeRoom frees a little of the bot's reserve if the disk is full, so that a journal can be written.
func (w *Workspace) MakeRoom() { w.limits.Reserve.Look() }

// diskFull is what a chat is told, and has the owners told too.
func (w *Workspace) diskFull() locales.Text {
	w.limits.Reserve.Alarm()
	if w.guest {
		return errGuestDiskFull
	}
	return ErrDiskFull
}

// fitsDisk tells a full disk from one that has room, though too little.
func (w *Workspace) fitsDisk(size int64) error {
	spare := w.Spare()
	if spare == 0 {
		return w.diskFull()
	} else if size < spare {
		return nil
	}
	w.limits.Reserve.Refused(size)
	advice := locales.New("disk.free_some")
	if w.guest {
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
			return total, w.diskFull()
		case err != nil:
			return total, err
		}
	}
}

// Largest returns the chat whose files take the most room, and how much.
func (s *Set) Largest() (id chat.ID, size int64) {
	entries, _ := os.ReadDir(filepath.Join(s.data, "workspaces"))
	for _, entry := range entries {
		name := chat.ID(entry.Name())
		w := s.Open(name)
		if total := w.size(); total > size {
			id, size = name, total
		}
	}
	return id, size
}
