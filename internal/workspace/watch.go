package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"remora/internal/disk"
	"remora/locales"
)

const (
	watchEvery = 100 * time.Millisecond
	// lately is how long a write is held against whatever is running in its chat.
	lately = 2 * time.Second
	// dying is how long a stopped call may go on writing.
	dying = 300 * time.Millisecond
)

// Watch calls stop if the quota is passed, or the chat writes into the disk's margin, before ctx
// ends. It allows a twentieth more than the quota, so that work which only just passes it is not thrown away.
func (w *Workspace) Watch(ctx context.Context, stop func(error)) {
	w.gauge.calls.Add(1)
	defer w.gauge.calls.Add(-1)
	defer func() { w.gauge.lastCall.Store(time.Now().UnixNano()) }()
	w.watch(ctx, &watcher{Workspace: w, ceiling: w.quota() + w.quota()/20}, stop)
}

// WatchBackground is Watch with more to spare, so that a server outlives a command that fills the chat or the disk.
func (w *Workspace) WatchBackground(ctx context.Context, stop func(error)) {
	w.watch(ctx, &watcher{Workspace: w, ceiling: w.quota() + w.quota()/5, background: true}, stop)
}

// WatchDisk is Watch for work that the quota does not bound.
func (w *Workspace) WatchDisk(ctx context.Context, stop func(error)) {
	w.watch(ctx, &watcher{Workspace: w}, stop)
}

type watcher struct {
	*Workspace
	ceiling    int64
	background bool
	// looked is when it last looked, and seen the disk as it was at the last count.
	looked time.Time
	seen   disk.Space
	// base is what the chat held when the disk was first found full, or else zero.
	base int64
}

func (w *Workspace) watch(ctx context.Context, on *watcher, stop func(error)) {
	// A writer may fill the disk and end before the first look.
	defer w.MakeRoom()
	on.looked = time.Now()
	for pause := watchEvery; ; {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		began := time.Now()
		if reason := on.look(); !reason.IsZero() {
			stop(locales.New("quota.stopped").Nest("Reason", reason))
			return
		}
		// Near a limit every look visits all files, which must not take a whole core.
		on.looked, pause = began, max(watchEvery, 4*time.Since(began))
	}
}

func (w *watcher) look() (reason locales.Text) {
	if w.ceiling > 0 {
		if used := w.used(w.ceiling); used > w.ceiling {
			return w.full(used)
		}
	}
	if w.fillsDisk() {
		return w.diskFull()
	}
	return reason
}

// fillsDisk reports whether the disk is full and this chat is writing to it. What
// only runs meanwhile, such as another chat's server, is left alone.
func (w *watcher) fillsDisk() bool {
	// It draws on no reserve, which the writer would take.
	space := disk.Measure(w.dir)
	since := w.looked.Add(-lately).UnixNano()
	if w.background { // What a call wrote is not held against it.
		since = max(since, w.gauge.lastCall.Load()+int64(dying))
	}
	if space.Spare() >= 0 || w.background && (w.gauge.calls.Load() > 0 || since > w.looked.UnixNano()) {
		w.base, w.seen = 0, disk.Space{}
		return false
	}
	if space == w.seen {
		return false
	}
	var blind bool
	hidden, margin := w.unlinked(), space.Margin()
	held := hidden + w.written(tally{blind: &blind})
	w.seen = space
	if w.base == 0 || held < w.base {
		w.base = held + 1
	}
	if !blind && space.Modest(held) && space.SpareForModest() > 0 {
		return false
	} else if held-w.base > margin/8 {
		return true
	}
	// On a disk with nothing left, even the culprit no longer grows.
	return (space.Free < margin/2 || space.Crowded) &&
		(blind || hidden+w.written(tally{since: since}) > margin/2)
}

// written adds up the places that a chat's programs write in.
func (w *Workspace) written(t tally) int64 {
	return t.folder(unix.AT_FDCWD, w.dir, 0) + t.folder(unix.AT_FDCWD, filepath.Join(w.private, scratchDir), 0)
}

// unlinked adds up the chat's deleted files that a process holds open. Without /proc it finds none.
func (w *Workspace) unlinked() (total int64) {
	counted := map[uint64]bool{}
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, link := range links {
		var st unix.Stat_t
		target, _ := os.Readlink(link)
		if (strings.HasPrefix(target, w.dir+"/") || strings.HasPrefix(target, w.private+"/")) &&
			unix.Stat(link, &st) == nil && st.Nlink == 0 && !counted[st.Ino] {
			counted[st.Ino], total = true, total+st.Blocks*512
		}
	}
	return total
}
