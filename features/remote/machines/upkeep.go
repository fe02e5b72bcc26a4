package machines

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remora/store"
)

// Handle is the handler of store.KindMachine: it pauses an idle sandbox, and deletes a discarded one.
func (k *Keeper) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var m Record
	var act bool
	err = k.Store.Update(ctx, work.Chat, func(tx *store.Tx) error {
		var found bool
		m, found = Machines.Get(tx, work.Key)
		switch {
		case !found, k.Idle == 0 && !m.Discarded:
		case m.Discarded:
			act = true
			return nil
		case k.idleAt(m).After(time.Now()):
			next = k.idleAt(m)
		case m.ID == "" && m.Changing.After(time.Now()):
			next = m.Changing
		default:
			// Calls wait for this claim, so none has the sandbox paused under it.
			act, m.Changing = true, time.Now().Add(changeTime)
			Machines.Put(tx, work.Key, m)
			return nil
		}
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	if err != nil || !act {
		return next, err
	}
	seen, failure := k.tend(ctx, work.Key, m)
	if failure != nil && ctx.Err() == nil {
		k.Log.Warn("a remote sandbox could not be paused or deleted", "chat", work.Chat, "label", work.Key, "error", failure)
	}
	err = k.Store.Update(context.WithoutCancel(ctx), work.Chat, func(tx *store.Tx) error {
		next = k.settle(tx, work.Key, m, seen, failure != nil)
		tx.SetDue(work.Kind, work.Key, next)
		return nil
	})
	return next, err
}

// tend pauses or deletes all that bears a label, and reports whether anything does.
func (k *Keeper) tend(ctx context.Context, label string, m Record) (seen bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, changeTime)
	defer cancel()
	at := slices.IndexFunc(k.Services, func(s Service) bool { return s.Name() == m.Service })
	if at < 0 {
		return false, fmt.Errorf("the key for %s is no longer set", m.Service)
	}
	service, ids := k.Services[at], []string{m.ID}
	do := service.pause
	if m.Discarded {
		// At a wrong address, every sandbox would seem to be deleted already.
		do, err = service.remove, service.Check(ctx)
	}
	if err == nil && m.ID == "" {
		ids, err = service.find(ctx, label)
	}
	for _, id := range ids {
		if err == nil {
			err = do(ctx, id)
		}
	}
	return len(ids) > 0, err
}

// settle records what became of tending the sandbox that was m, and returns when to look again.
func (k *Keeper) settle(tx *store.Tx, label string, was Record, seen, failed bool) time.Time {
	now := time.Now()
	m, found := Machines.Get(tx, label)
	switch {
	case !found:
		return time.Time{}
	case was.Discarded && failed:
		return retry(m.Used)
	case was.Discarded && !seen && m.Changing.After(now):
		return m.Changing // It may still be being created.
	case was.Discarded:
		Machines.Delete(tx, label)
		return time.Time{}
	}
	m.Changing = time.Time{}
	Machines.Put(tx, label, m)
	switch idle := k.idleAt(m); {
	case m.Discarded:
		return now
	case idle.After(k.idleAt(was)):
		return idle
	case failed && now.Sub(idle) < 2*time.Hour: // By then the service has put it to sleep itself.
		return retry(idle)
	}
	return time.Time{}
}

// retry doubles the wait for what has been failing since a time.
func retry(since time.Time) time.Time {
	return time.Now().Add(min(max(time.Since(since), time.Second), time.Hour))
}
