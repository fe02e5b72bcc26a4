package workspace

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"remora/internal/ctxio"
	"remora/internal/disk"
	"remora/locales"
)

const (
	watchEvery = 100 * time.Millisecond
	// recentWrites is how far back a write counts against whatever is running in its chat.
	recentWrites = 2 * time.Second
	// stopGrace is how long a stopped call may go on writing.
	stopGrace = 300 * time.Millisecond
)

// Watch calls stop if the quota is passed, or the chat writes into the disk's margin, before ctx
// ends. It allows a twentieth more than the quota, so that work which only just passes it is not thrown away.
func (w *Workspace) Watch(ctx context.Context, stop func(error)) {
	w.usage.calls.Add(1)
	defer w.usage.calls.Add(-1)
	defer func() { w.usage.lastCall.Store(time.Now().UnixNano()) }()
	(&watcher{storage: w.storage, ceiling: w.storage.quota() + w.storage.quota()/20}).run(ctx, stop)
}

// WatchBackground is Watch with more to spare, so that a server outlives a command that fills the chat or the disk.
func (w *Workspace) WatchBackground(ctx context.Context, stop func(error)) {
	(&watcher{storage: w.storage, ceiling: w.storage.quota() + w.storage.quota()/5, background: true}).run(ctx, stop)
}

// WatchDisk is Watch for work that the quota does not bound.
func (w *Workspace) WatchDisk(ctx context.Context, stop func(error)) {
	(&watcher{storage: w.storage}).run(ctx, stop)
}

// watcher stops work that passes the quota or fills the disk.
type watcher struct {
	storage
	// ceiling is the use at which it stops the work, or zero for none.
	ceiling    int64
	background bool
	// looked is when it last looked, and seen the disk as it was at the last count.
	looked time.Time
	seen   disk.Space
	// base is what the chat held when the disk was first found full, or else zero.
	base int64
}

func (w *watcher) run(ctx context.Context, stop func(error)) {
	// A writer may fill the disk and end before the first look.
	defer w.dirs.makeRoom()
	w.looked = time.Now()
	for pause := watchEvery; ctxio.Sleep(ctx, pause); {
		began := time.Now()
		if reason := w.look(); !reason.IsZero() {
			stop(locales.New("quota.stopped").Nest("Reason", reason))
			return
		}
		// Near a limit every look visits all files, which must not take a whole core.
		w.looked = began
		pause = max(watchEvery, 4*time.Since(began))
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
	space := disk.Measure(w.dirs.files)
	since := w.looked.Add(-recentWrites).UnixNano()
	if w.background { // What a call wrote is not held against it.
		since = max(since, w.usage.lastCall.Load()+int64(stopGrace))
	}
	if space.Spare() >= 0 || w.background && (w.usage.calls.Load() > 0 || since > w.looked.UnixNano()) {
		w.base, w.seen = 0, disk.Space{}
		return false
	}
	if space == w.seen {
		return false
	}
	var blind bool
	hidden := w.unlinked()
	margin := space.Margin()
	held := hidden + w.written(counter{blind: &blind})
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
		(blind || hidden+w.written(counter{since: since}) > margin/2)
}

// written adds up the places that a chat's programs write in.
func (w *watcher) written(t counter) int64 { return t.trees(w.dirs.files, w.dirs.scratch()) }

// unlinked adds up the chat's deleted files that a process holds open. Without /proc it finds none.
func (w *watcher) unlinked() (total int64) {
	counted := map[uint64]bool{}
	links, _ := filepath.Glob("/proc/[0-9]*/fd/*")
	for _, link := range links {
		var st unix.Stat_t
		target, _ := os.Readlink(link)
		if (strings.HasPrefix(target, w.dirs.files+"/") || strings.HasPrefix(target, w.dirs.private+"/")) &&
			unix.Stat(link, &st) == nil && st.Nlink == 0 && !counted[st.Ino] {
			counted[st.Ino] = true
			total += st.Blocks * 512
		}
	}
	return total
}
