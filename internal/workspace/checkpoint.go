package workspace

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"go.etcd.io/bbolt"
)

// owner is the run that changes belong to.
type owner struct {
	Run          string `json:"run"`
	Conversation string `json:"conversation"`
	// Started is when its background program started. It is zero for a call.
	Started time.Time `json:"started"`
}

type checkpointResult struct {
	committed bool
	// changed means that the run which was open got something to undo.
	changed bool
	// exposed are the paths that the next call could change beyond undo.
	exposed []string
}

// checkpoint scans, gives what has changed to the open run or to those with background programs,
// and opens the next call's run, all in one commit. Then it protects the files that have no copy.
func (j *journal) checkpoint(ctx context.Context, next *Call) (found checkpointResult, err error) {
	call := j.h.guard.current()
	if next != nil {
		call = nil // the open run, if any, is one that a crash left
	}
	open := owner{Run: j.meta(openKey)}
	claims := j.h.guard.claims()
	if call != nil {
		open.Conversation = call.Conversation
	}
	var likeliest *owner
	if open.Run != "" {
		likeliest = &open
	} else if len(claims) > 0 && j.get(metaBucket, openKey) != nil { // the first scan finds everything new, which is no program's doing
		likeliest = &claims[0].owner
	}
	root, err := j.h.dirs.openRoot()
	if err != nil {
		return found, err
	}
	defer root.Close()
	r, err := j.scanWithHeld(ctx, root, likeliest)
	if err != nil {
		return found, err
	}
	note, unkept := j.scanPackages(root, r, next, open.Run != "", len(claims) > 0)
	var shares map[owner]map[string]change
	if likeliest != nil {
		shares = j.attribute(r, open, call, claims)
	}
	err = j.update(func(tx *bbolt.Tx) error {
		for who, changes := range shares {
			if err := appendChanges(tx, who, changes); err != nil {
				return err
			}
		}
		var run string
		if next != nil {
			run = next.run
		}
		return errors.Join(saveIndex(tx, r), note.save(tx), tx.Bucket(metaBucket).Put(openKey, []byte(run)))
	})
	if err != nil {
		return found, err
	}
	_, found.changed = shares[open]
	found.committed = true
	for _, c := range claims {
		if !c.alive {
			j.h.guard.dropClaim(c)
		}
	}
	if next != nil || slices.ContainsFunc(claims, func(c claim) bool { return c.alive }) {
		found.exposed, err = j.protect(ctx, root, r, next)
		found.exposed = append(found.exposed, unkept...)
		return found, err
	}
	j.h.held.release(r.held...)
	return found, nil
}

// scanWithHeld is a scan in which the held files that were changed have their old content.
func (j *journal) scanWithHeld(ctx context.Context, root *os.Root, owner *owner) (*scanResult, error) {
	for first := true; ; first = false {
		r, err := j.scan(ctx, root, owner)
		if err != nil {
			return nil, err
		}
		if outdated, err := j.keepChangedHeld(r, owner != nil, first); err != nil || !outdated {
			return r, err
		}
	}
}

// attribute divides a scan's changes among the runs that made them.
func (j *journal) attribute(r *scanResult, open owner, call *Call, claims []claim) map[owner]map[string]change {
	shares := map[owner]map[string]change{}
	maps.DeleteFunc(r.changes, func(path string, c change) bool {
		return j.reversed[path] || c.Before.Kind == absent && under(j.disowned, path) || isBookkeeping(path, c, open.Run != "")
	})
	for i, c := range claims {
		if p := c.program; p != nil && p.Writing != nil && len(r.changes) > 0 {
			claims[i].writing = slices.Concat(p.Writing(), p.call.Rewrites)
		}
		// A program that has changed nothing yet still gives its run a place in line.
		if c.program != nil && c.program.call == call && !c.Resident {
			shares[open] = map[string]change{}
		}
	}
	for path, c := range r.changes {
		who := open
		by, sure := author(claims, path, c, open.Run != "", call)
		if by != nil {
			who = by.owner
		}
		c.Unsure = !sure && slices.ContainsFunc(claims, func(other claim) bool { return !other.Resident && other.Run != who.Run })
		if shares[who] == nil {
			shares[who] = map[string]change{}
		}
		shares[who][path] = c
		// It gets no copy, but takes room that old versions may have to give up.
		if c.After.Kind == uncopied {
			j.h.unswept += c.After.Size
		}
	}
	return shares
}

// isBookkeeping reports whether a change is the bot's bookkeeping: it saves and sweeps long results, and stages skills and pictures.
func isBookkeeping(path string, c change, inCall bool) bool {
	return path == ownFolder && c.Before.Kind == absent ||
		under([]string{ownFolder + "/results"}, path) && (c.Before.Kind == absent || !inCall) ||
		under([]string{ownFolder + "/skills", ownFolder + "/browser_check.png"}, path)
}

func appendChanges(tx *bbolt.Tx, who owner, changes map[string]change) error {
	log, err := decode[runLog](tx.Bucket(runsBucket).Get([]byte(who.Run)))
	if err != nil {
		return err
	}
	if log.Changes == nil {
		log.Changes = map[string]change{}
	}
	for path, c := range changes {
		if earlier, ok := log.Changes[path]; ok && !earlier.Undone {
			c.Mixed, c.First = true, cmp.Or(earlier.First, earlier.Before)
			if earlier.After == c.Before {
				c.Before, c.Mixed, c.First = earlier.Before, earlier.Mixed, earlier.First
			}
			c.Inside, c.Unsure = c.Inside || earlier.Inside, c.Unsure || earlier.Unsure
		}
		log.Changes[path] = c
		if c.Before == c.After && !c.Mixed && !c.onlyInside() {
			delete(log.Changes, path)
		}
	}
	// A server that keeps writing its log does not make its request the latest.
	if who.Started.IsZero() || log.Order == 0 {
		if log.Order, err = tx.Bucket(runsBucket).NextSequence(); err != nil {
			return err
		}
		log.At = cmp.Or(who.Started, time.Now())
	}
	log.Conversation = cmp.Or(log.Conversation, who.Conversation)
	log.Touched, log.Undone = time.Now(), 0
	return save(tx, runsBucket, who.Run, log)
}
