package workspace

import (
	"cmp"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

const (
	// runsKept bounds a chat's checkpoints, beside its Limits.
	runsKept = 100
	// sweepAfter is how many bytes may be saved before the limits are applied again.
	sweepAfter = 64 << 20
	// latestFor is longer than a request waits at a card.
	latestFor = 25 * time.Hour
)

// dueForPruning reports whether enough has been saved to matter, to the disk or to a small quota.
func (h *History) dueForPruning() bool {
	return h.unswept > sweepAfter || h.storage.quota() > 0 && h.unswept > h.storage.quota()/32
}

// prune drops the runs past the limits, then every blob that nothing refers to. It returns how many runs are left.
func (j *journal) prune(historySize int64) (kept int, err error) {
	x, err1 := j.index()
	logs, err2 := loadAll[runLog](j, runsBucket)
	receipts, err3 := loadAll[receipt](j, requestsBucket)
	if err := errors.Join(err1, err2, err3); err != nil {
		return 0, err
	}
	live := x.sums()
	runLife := j.h.limits.CheckpointLife
	maps.DeleteFunc(logs, func(_ string, log runLog) bool { return min(time.Since(log.At), time.Since(log.Touched)) >= runLife })
	runs := slices.SortedFunc(maps.Keys(logs), func(a, b string) int {
		return cmp.Or(logs[b].At.Compare(logs[a].At), cmp.Compare(logs[b].Order, logs[a].Order))
	})
	stays := j.alwaysKept(runs, logs)
	var size int64
	for i, run := range runs {
		needs := logs[run].blobs(live)
		for _, bytes := range needs {
			size += bytes
		}
		if stays[run] || size <= historySize && i < runsKept {
			stays[run] = true
			for sum := range needs {
				live[sum] = true
			}
		}
	}
	err = j.update(func(tx *bbolt.Tx) error {
		return errors.Join(
			deleteKeys(tx.Bucket(runsBucket), func(run []byte) bool { return !stays[string(run)] }),
			deleteKeys(tx.Bucket(requestsBucket), func(id []byte) bool { return time.Since(receipts[string(id)].At) > runLife }),
			deleteKeys(tx.Bucket(blobsBucket), func(sum []byte) bool { return !live[digest(sum)] }),
		)
	})
	if err != nil {
		return len(stays), err
	}
	j.h.unswept = 0
	for _, sum := range listDigests(filepath.Join(j.dir, objectsDir)) {
		if !live[sum] {
			err = errors.Join(err, os.Remove(j.object(sum)))
		}
	}
	return len(stays), err
}

// alwaysKept returns the runs that stay whatever their size: the last to change a file, each
// conversation's last if it may still be going on, and those whose programs are. Runs come latest first.
func (j *journal) alwaysKept(runs []string, logs map[string]runLog) map[string]bool {
	stays, seen := map[string]bool{}, map[string]bool{}
	for _, run := range runs {
		log := logs[run]
		if len(log.Changes) > 0 && !seen[log.Conversation] && (len(seen) == 0 || time.Since(log.At) < latestFor) {
			stays[run], seen[log.Conversation] = true, true
		}
	}
	for _, c := range j.h.guard.claims() {
		if _, recorded := logs[c.Run]; recorded && !c.Resident {
			stays[c.Run] = true
		}
	}
	return stays
}

// blobs returns the size of each blob that undoing or redoing the run needs, but for the live ones.
func (log runLog) blobs(live map[digest]bool) map[digest]int64 {
	sizes := map[digest]int64{}
	for _, c := range log.Changes {
		for _, s := range []state{c.Before, c.After} {
			if s.hasBlob() && !live[s.Sum] {
				sizes[s.Sum] = s.Size
			}
		}
	}
	return sizes
}

func deleteKeys(bucket *bbolt.Bucket, stale func(key []byte) bool) error {
	var keys []string
	err := bucket.ForEach(func(key, _ []byte) error {
		if stale(key) {
			keys = append(keys, string(key))
		}
		return nil
	})
	for _, key := range keys {
		err = errors.Join(err, bucket.Delete([]byte(key)))
	}
	return err
}
