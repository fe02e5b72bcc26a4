package machines

import (
	"context"
	"fmt"
	"slices"
	"time"

	"remora/store"
)

// Handle does the work of KindMachine: it pauses an idle sandbox, and deletes a discarded one.
func (m *Manager) Handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	var record Record
	var act bool
	err = m.Store.Write(ctx, work.Chat, func(tx *store.Tx) {
		var found bool
		record, found = Machines.Get(tx, work.Key)
		switch {
		case !found, m.Idle == 0 && !record.Discarded:
		case record.Discarded:
			act = true
			return
		case m.idleAt(record).After(time.Now()):
			next = m.idleAt(record)
		case record.ID == "" && record.Changing.After(time.Now()):
			next = record.Changing
		default:
			// Calls wait while Changing is ahead, so the sandbox is not paused while one uses it.
			act = true
			record.Changing = time.Now().Add(changeTime)
			Machines.Put(tx, work.Key, record)
			return
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	if err != nil || !act {
		return next, err
	}
	exists, failure := m.pauseOrDelete(ctx, work.Key, record)
	if failure != nil && ctx.Err() == nil {
		m.Log.Warn("a remote sandbox could not be paused or deleted", "chat", work.Chat, "label", work.Key, "error", failure)
	}
	err = m.Store.Write(context.WithoutCancel(ctx), work.Chat, func(tx *store.Tx) {
		next = m.saveOutcome(tx, work.Key, record, exists, failure != nil)
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}

// pauseOrDelete acts on every sandbox with a label, and reports whether there are any.
func (m *Manager) pauseOrDelete(ctx context.Context, label string, record Record) (exists bool, err error) {
	ctx, cancel := context.WithTimeout(ctx, changeTime)
	defer cancel()
	at := slices.IndexFunc(m.Services, func(s Service) bool { return s.Name() == record.Service })
	if at < 0 {
		return false, fmt.Errorf("the key for %s is no longer set", record.Service)
	}
	service := m.Services[at]
	ids := []string{record.ID}
	do := service.pause
	if record.Discarded {
		do = service.remove
		// At a wrong address, every sandbox would seem to be deleted already.
		err = service.Check(ctx)
	}
	if err == nil && record.ID == "" {
		ids, err = service.find(ctx, label)
	}
	for _, id := range ids {
		if err == nil {
			err = do(ctx, id)
		}
	}
	return len(ids) > 0, err
}

// saveOutcome follows pauseOrDelete, and returns when to look again. Was is the record from before it.
func (m *Manager) saveOutcome(tx *store.Tx, label string, was Record, exists, failed bool) time.Time {
	now := time.Now()
	record, found := Machines.Get(tx, label)
	switch {
	case !found:
		return time.Time{}
	case was.Discarded && failed:
		return retry(record.Used)
	case was.Discarded && !exists && record.Changing.After(now):
		return record.Changing // It may still be being created.
	case was.Discarded:
		Machines.Delete(tx, label)
		return time.Time{}
	}
	record.Changing = time.Time{}
	Machines.Put(tx, label, record)
	switch idle := m.idleAt(record); {
	case record.Discarded:
		return now
	case idle.After(m.idleAt(was)):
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
