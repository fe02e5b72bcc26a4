package machines

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/store"
)

const (
	// changeTime bounds creating or pausing. If a process crashes meanwhile, other calls wait this long for it.
	changeTime = time.Minute
	// openTime bounds getting a sandbox ready, which may mean fetching it from an archive.
	openTime = 3 * time.Minute
)

// Manager hands out chats' sandboxes. All that it knows is in the store, so several processes may share the work.
type Manager struct {
	Store *store.Store
	Log   *slog.Logger
	// Services are those with a key. Calls go to the first; the others' sandboxes are still paused and deleted.
	Services []Service
	// Idle is how long an unused sandbox stays awake; zero means for ever.
	Idle time.Duration
}

// lease is one call's use of a chat's sandbox.
type lease struct {
	*Manager
	service     Service
	chat        chat.ID
	call, label string
	deadline    time.Time
	// created means that this call made the sandbox; replaced, that it follows a lost one.
	created, replaced bool
}

// Use calls fn, which takes no longer than limit, with the chat's sandbox, created or woken as needed.
// The note, which comes with an error too, is what the model should know about that sandbox.
func (m *Manager) Use(ctx context.Context, id chat.ID, limit time.Duration, fn func(Machine) error) (note string, err error) {
	l := &lease{Manager: m, service: m.Services[0], chat: id, call: chat.NewToken(), deadline: time.Now().Add(openTime + limit + grace)}
	machine, err := l.open(ctx)
	if err == nil {
		err = fn(machine)
	}
	modelTold := machine != nil && ctx.Err() == nil
	unsaved := l.edit(ctx, func(record *Record) {
		delete(record.Calls, l.call)
		record.Used = time.Now()
		record.Replacement = record.Replacement && !modelTold
		record.NoShell = record.NoShell || errors.Is(err, errNoShell)
	})
	if unsaved != nil {
		m.Log.Error("noting that a remote sandbox is idle", "chat", id, "error", unsaved)
	}
	switch {
	case ctx.Err() != nil && err != nil:
		err = context.Cause(ctx)
	case modelTold && l.replaced:
		note = fmt.Sprintf("This chat's earlier %s sandbox is gone, with its files and programs. This is a new, empty one.", l.service.Name())
	case modelTold && l.created:
		note = fmt.Sprintf("This is a new %s sandbox for this chat.", l.service.Name())
	}
	return note, err
}

func (l *lease) open(ctx context.Context) (Machine, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openTime, errors.New("it was not ready in time; try again"))
	defer cancel()
	for {
		record, mustCreate, err := l.claim(ctx)
		if err == nil && record.ID == "" {
			record.ID, err = l.findOrCreate(ctx, record, mustCreate)
			record.Changing = time.Time{}
		}
		if err != nil {
			return nil, err
		}
		if record.ID == "" || record.Changing.After(time.Now()) {
			if !ctxio.Sleep(ctx, 2*poll) {
				return nil, fmt.Errorf("the sandbox is being created or paused: %w", context.Cause(ctx))
			}
			continue
		}
		machine, err := l.service.open(ctx, record.ID, l.awakeFor(record))
		if !errors.Is(err, errGone) {
			return machine, err
		}
		// A wrong API address also answers "not found", and must not make the chat lose its files.
		if err := l.service.Check(ctx); err != nil {
			return nil, err
		}
		if saveErr := l.Store.Write(ctx, l.chat, l.replace); saveErr != nil || l.created {
			return nil, errors.Join(err, saveErr)
		}
	}
}

// claim notes the call in the chat's record. Of the calls that find no sandbox, only one must create it.
func (l *lease) claim(ctx context.Context) (record Record, mustCreate bool, err error) {
	err = l.Store.Write(ctx, l.chat, func(tx *store.Tx) {
		l.label, record = l.current(tx)
		if record.NoShell && record.Image != l.service.Image() {
			l.replace(tx)
			l.label, record = l.current(tx)
		}
		now := time.Now()
		mustCreate = record.ID == "" && !record.Changing.After(now)
		if mustCreate {
			record.Changing, record.Image = now.Add(changeTime), l.service.Image()
		}
		if record.Calls == nil {
			record.Calls = map[string]time.Time{}
		}
		maps.DeleteFunc(record.Calls, func(_ string, deadline time.Time) bool { return deadline.Before(now) })
		record.Calls[l.call] = l.deadline
		l.replaced = record.Replacement
		l.save(tx, record)
	})
	return record, mustCreate, err
}

// current returns the record of the sandbox in use, or a new one.
func (l *lease) current(tx *store.Tx) (string, Record) {
	for _, row := range Machines.All(tx) {
		if row.Value.Service == l.service.Name() && !row.Value.Discarded {
			return row.Key, row.Value
		}
	}
	// A label says nothing of the chat, and no other bot on the account has the same.
	return labelKey + "-" + strings.ToLower(rand.Text()), Record{Service: l.service.Name()}
}

// replace gives up the sandbox, unless another call already has.
func (l *lease) replace(tx *store.Tx) {
	if old, found := Machines.Get(tx, l.label); found && !old.Discarded {
		discard(tx, l.label)
		label, record := l.current(tx)
		record.Replacement = old.Replacement || !l.created
		Machines.Put(tx, label, record)
	}
}

// findOrCreate looks for a sandbox that was created and never recorded. Failing that, it creates one if mustCreate.
func (l *lease) findOrCreate(ctx context.Context, record Record, mustCreate bool) (id string, err error) {
	if mustCreate {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, record.Changing)
		defer cancel()
	}
	ids, err := l.service.find(ctx, l.label)
	switch {
	case len(ids) > 0:
		id = ids[0]
	case !mustCreate:
		return "", err
	case err == nil:
		if id, err = l.service.create(ctx, l.label, l.awakeFor(record)); err != nil {
			err = fmt.Errorf("no sandbox could be created: %w", err)
			if mayTakeEffect(err) {
				return "", err // The claim stays, since the sandbox may yet appear.
			}
		}
		l.created = err == nil
	}
	return id, errors.Join(err, l.edit(ctx, func(record *Record) {
		if record.ID == "" {
			record.ID, record.Changing = id, time.Time{}
		}
	}))
}

// awakeFor is how long the service should keep the sandbox running if the bot is not heard from again.
func (m *Manager) awakeFor(record Record) time.Duration {
	if m.Idle == 0 {
		return 0
	}
	return time.Until(m.idleAt(record)) + changeTime
}

// idleAt is when the sandbox will have been unused for long enough, if the calls in it never report back.
func (m *Manager) idleAt(record Record) time.Time {
	ends := slices.AppendSeq([]time.Time{record.Used}, maps.Values(record.Calls))
	return slices.MaxFunc(ends, time.Time.Compare).Add(m.Idle)
}

// edit changes the record, even after the call was stopped.
func (l *lease) edit(ctx context.Context, change func(*Record)) error {
	return l.Store.Write(context.WithoutCancel(ctx), l.chat, func(tx *store.Tx) {
		if record, found := Machines.Get(tx, l.label); found {
			change(&record)
			l.save(tx, record)
		}
	})
}

func (l *lease) save(tx *store.Tx, record Record) {
	Machines.Put(tx, l.label, record)
	if l.Idle > 0 {
		tx.Wake(KindMachine, l.label, l.idleAt(record))
	}
}
