package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"remora/locales"
)

// lockTimeout is how long an undo waits for a call that holds the write lock.
const lockTimeout = 5 * time.Second

// Reversal asks for a run's changes to be taken back or, with Redo, made again.
type Reversal struct {
	// ID names the request. When it comes again, as after a crash, the same run is finished or reported.
	ID   string
	Redo bool
	// Choose returns the run. It is given those that are next in line, latest first, but may name any.
	Choose func(runs []string) (string, error)
}

// Request is what checkpoints hold of a run.
type Request struct {
	// At is when it last made a call.
	At time.Time
	// Undone means that an undo has dealt with it, and Running that it has a background program.
	Undone, Running bool
	// Paths are those that an undo would change.
	Paths []string
}

// Requests returns the runs that checkpoints hold. It does not wait for a running call.
func (h *History) Requests(ctx context.Context) (map[string]Request, error) {
	requests := map[string]Request{}
	if !h.dirs.hasJournal() {
		return requests, nil
	}
	return requests, h.withJournal(ctx, func(j *journal) error {
		logs, err := loadAll[runLog](j, runsBucket)
		for run, log := range logs {
			var paths []string
			for path, c := range log.Changes {
				if !c.Undone {
					paths = append(paths, label(path, c))
				}
			}
			requests[run] = Request{At: log.At, Undone: log.Undone != 0, Paths: outermost(paths)}
		}
		h.guard.mu.Lock()
		defer h.guard.mu.Unlock()
		for _, p := range h.guard.running() {
			if request, recorded := requests[p.call.run]; recorded && !p.Resident {
				request.Running = true
				requests[p.call.run] = request
			}
		}
		return err
	})
}

// receipt is a Reversal that has begun.
type receipt struct {
	Report Report
	Done   bool
	At     time.Time
}

// Reverse undoes or redoes a run, leaving alone whatever has been changed since.
// An undo first stops the run's background programs.
func (h *History) Reverse(ctx context.Context, request Reversal) (report Report, err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, lockTimeout, locales.New("workspace.busy"))
	defer cancel()
	if err := h.locks.lockWrite(waiting); err != nil {
		return report, err
	}
	defer h.locks.unlockWrite()
	err = h.withJournal(ctx, func(j *journal) (err error) {
		report, err = j.reverse(ctx, request)
		return err
	})
	return report, err
}

func (j *journal) reverse(ctx context.Context, request Reversal) (Report, error) {
	begun, err := decode[receipt](j.get(requestsBucket, []byte(request.ID)))
	if err != nil || begun.Done {
		return begun.Report, err
	}
	logs, err := j.freshLogs(ctx)
	if err != nil {
		return Report{}, err
	}
	line := nextRuns(logs, request.Redo)
	run, stopped := begun.Report.Run, begun.Report.Stopped
	if run == "" {
		if run, err = request.Choose(line); err != nil || run == "" {
			return Report{}, err
		}
		if !request.Redo {
			stopped, err = j.h.guard.stopPrograms(run)
		}
		if len(stopped) > 0 {
			logs, err = j.freshLogs(ctx)
		}
		if err != nil {
			return Report{}, err
		}
		err = j.update(func(tx *bbolt.Tx) error {
			return save(tx, requestsBucket, request.ID, receipt{Report: Report{Run: run, Stopped: stopped}, At: time.Now()})
		})
		if err != nil {
			return Report{}, err
		}
	}
	log := logs[run]
	later := slices.DeleteFunc(slices.Collect(maps.Values(logs)), func(other runLog) bool { return other.Order <= log.Order })
	report, err := j.restore(log.Changes, request.Redo, begun.Report.Run != "", later)
	if err != nil {
		return Report{}, err
	}
	report.Run, report.Stopped = run, stopped
	// If later runs have changed all of its files, a run keeps its place in line, since undoing those will free it.
	// One that changed nothing is marked too, so that the next undo goes past it.
	advances := len(report.Restored)+len(report.Removed) > 0 || slices.Index(line, run) == 0 || len(log.Changes) == 0 && !request.Redo
	log.At = cmp.Or(log.At, time.Now())
	err = j.update(func(tx *bbolt.Tx) (err error) {
		if advances && request.Redo {
			log.Undone = 0
		} else if advances {
			log.Undone, err = tx.Bucket(runsBucket).NextSequence()
		}
		return cmp.Or(err, save(tx, runsBucket, run, log), save(tx, requestsBucket, request.ID, receipt{report, true, time.Now()}))
	})
	if err == nil && len(j.reversed) > 0 {
		// This keeps the large files that were taken away. If it fails, they stay held for the next.
		_, _ = j.checkpoint(context.WithoutCancel(ctx), nil)
	}
	return report, err
}

func (j *journal) freshLogs(ctx context.Context) (map[string]runLog, error) {
	if _, err := j.checkpoint(ctx, nil); err != nil {
		return nil, err
	}
	return loadAll[runLog](j, runsBucket)
}

// has reports whether a change that is undone, or one that is not, has a path that starts with prefix.
func (log runLog) has(undone bool, prefix string) bool {
	for path, c := range log.Changes {
		if c.Undone == undone && strings.HasPrefix(path, prefix) {
			return true
		}
	}
	return false
}

// nextRuns lists the runs to undo, latest change first, or those to redo, latest undo first.
func nextRuns(logs map[string]runLog, redo bool) []string {
	runs := slices.DeleteFunc(slices.Collect(maps.Keys(logs)), func(run string) bool {
		return (logs[run].Undone != 0) != redo || !logs[run].has(redo, "")
	})
	slices.SortFunc(runs, func(a, b string) int {
		return cmp.Or(cmp.Compare(logs[b].Undone, logs[a].Undone), cmp.Compare(logs[b].Order, logs[a].Order))
	})
	return runs
}
