package workspace

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"go.etcd.io/bbolt"

	"remora/locales"
)

// lockPatience is how long an undo waits for a call that holds the write lock.
const lockPatience = 5 * time.Second

// Reversal asks for a run's changes to be taken back or, with Redo, made again.
type Reversal struct {
	// ID names the request. When it comes again, as after a crash, the same run is finished or reported.
	ID   string
	Redo bool
	// Choose returns the run. It is given those that are next in line, latest first, but may name any.
	Choose func(runs []string) (string, error)
}

// Report says what a Reversal did. A folder's path ends in a slash.
type Report struct {
	Run               string
	Restored, Removed []string
	// Skipped have been changed since; Uncovered were never saved; Failed met an error.
	Skipped, Uncovered, Failed []string
}

// receipt is a Reversal that has begun.
type receipt struct {
	Report Report
	Done   bool
	At     time.Time
}

// Reverse undoes or redoes a run, leaving alone whatever has been changed since.
func (w *Workspace) Reverse(ctx context.Context, request Reversal) (report Report, err error) {
	waiting, cancel := context.WithTimeoutCause(ctx, lockPatience, locales.New("workspace.busy"))
	defer cancel()
	if err := w.acquire(waiting); err != nil {
		return report, err
	}
	defer w.release()
	err = w.withJournal(ctx, func(j *journal) (err error) {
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
	if _, err := j.checkpoint(ctx, ""); err != nil {
		return Report{}, err
	}
	logs, err := loadAll[runLog](j, runsBucket)
	if err != nil {
		return Report{}, err
	}
	line, run := inLine(logs, request.Redo), begun.Report.Run
	if run == "" {
		if run, err = request.Choose(line); err != nil {
			return Report{}, err
		}
		if !logs[run].has(request.Redo) {
			return Report{Run: run}, nil
		}
		err = j.update(func(tx *bbolt.Tx) error {
			return save(tx, requestsBucket, request.ID, receipt{Report: Report{Run: run}, At: time.Now()})
		})
		if err != nil {
			return Report{}, err
		}
	}
	log := logs[run]
	report, err := j.restore(log.Changes, request.Redo, begun.Report.Run != "")
	if err != nil {
		return Report{}, err
	}
	report.Run = run
	// A run that later ones wholly cover keeps its place, since undoing those will free it.
	moves := len(report.Restored)+len(report.Removed) > 0 || slices.Index(line, run) == 0
	return report, j.update(func(tx *bbolt.Tx) (err error) {
		if moves && request.Redo {
			log.Undone = 0
		} else if moves {
			log.Undone, err = tx.Bucket(runsBucket).NextSequence()
		}
		return cmp.Or(err, save(tx, runsBucket, run, log), save(tx, requestsBucket, request.ID, receipt{report, true, time.Now()}))
	})
}

// has reports whether any change is undone, or any is not.
func (log runLog) has(undone bool) bool {
	for _, c := range log.Changes {
		if c.Undone == undone {
			return true
		}
	}
	return false
}

// inLine lists the runs to undo, latest change first, or those to redo, latest undo first.
func inLine(logs map[string]runLog, redo bool) []string {
	runs := slices.DeleteFunc(slices.Collect(maps.Keys(logs)), func(run string) bool {
		return (logs[run].Undone != 0) != redo || !logs[run].has(redo)
	})
	slices.SortFunc(runs, func(a, b string) int {
		return cmp.Or(cmp.Compare(logs[b].Undone, logs[a].Undone), cmp.Compare(logs[b].Order, logs[a].Order))
	})
	return runs
}
