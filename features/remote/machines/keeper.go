package machines

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/store"
)

const (
	// changeTime bounds creating or pausing. It is also how long the claim of one who crashed holds others off.
	changeTime = time.Minute
	// openTime bounds getting a sandbox ready, which may mean fetching it from an archive.
	openTime = 3 * time.Minute
)

// Keeper hands out chats' sandboxes. All that it knows is in the store, so several processes may share the work.
type Keeper struct {
	Store *store.Store
	Log   *slog.Logger
	// Services are those with a key. Calls go to the first; the others' sandboxes are still paused and deleted.
	Services []Service
	// Chats may use them.
	Chats []string
	// Idle is how long an unused sandbox stays awake; zero means for ever.
	Idle time.Duration
}

// visit is one call's use of a chat's sandbox.
type visit struct {
	*Keeper
	service     Service
	chat        chat.ID
	call, label string
	deadline    time.Time
	// Created means that this call made the sandbox; replaced, that it follows a lost one.
	created, replaced bool
}

// Use calls fn, which takes no longer than limit, with the chat's sandbox, created or woken as needed.
// The note, which comes with an error too, is what the model should know about that sandbox.
func (k *Keeper) Use(ctx context.Context, id chat.ID, limit time.Duration, fn func(Machine) error) (note string, err error) {
	v := &visit{Keeper: k, service: k.Services[0], chat: id, call: chat.NewToken(), deadline: time.Now().Add(openTime + limit + grace)}
	machine, err := v.open(ctx)
	if err == nil {
		err = fn(machine)
	}
	told := machine != nil && ctx.Err() == nil
	v.leave(ctx, told, errors.Is(err, errNoShell))
	switch {
	case ctx.Err() != nil && err != nil:
		err = context.Cause(ctx)
	case told && v.replaced:
		note = fmt.Sprintf("This chat's earlier %s sandbox is gone, with its files and programs. This is a new, empty one.", v.service.Name())
	case told && v.created:
		note = fmt.Sprintf("This is a new %s sandbox for this chat.", v.service.Name())
	}
	return note, err
}

func (v *visit) open(ctx context.Context) (Machine, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, openTime, errors.New("it was not ready in time; try again"))
	defer cancel()
	for {
		m, mine, err := v.claim(ctx)
		if err == nil && m.ID == "" {
			m.ID, err = v.identify(ctx, m, mine)
			m.Changing = time.Time{}
		}
		if err != nil {
			return nil, err
		}
		if m.ID == "" || m.Changing.After(time.Now()) {
			if err := wait(ctx, 2*poll); err != nil {
				return nil, fmt.Errorf("the sandbox is being created or paused: %w", err)
			}
			continue
		}
		machine, err := v.service.open(ctx, m.ID, v.awake(m))
		if !errors.Is(err, errGone) {
			return machine, err
		}
		// A wrong address finds nothing either, and must not cost the chat its files.
		if err := v.service.Check(ctx); err != nil {
			return nil, err
		}
		if saving := v.Store.Update(ctx, v.chat, v.replace); saving != nil || v.created {
			return nil, errors.Join(err, saving)
		}
	}
}

// claim notes the call in the chat's record. Mine means that it falls to this call to create the sandbox.
func (v *visit) claim(ctx context.Context) (m Record, mine bool, err error) {
	err = v.Store.Update(ctx, v.chat, func(tx *store.Tx) error {
		v.label, m = v.current(tx)
		if m.NoShell && m.Image != v.service.Image() {
			if err := v.replace(tx); err != nil {
				return err
			}
			v.label, m = v.current(tx)
		}
		now := time.Now()
		mine = m.ID == "" && !m.Changing.After(now)
		if mine {
			m.Changing, m.Image = now.Add(changeTime), v.service.Image()
		}
		if m.Calls == nil {
			m.Calls = map[string]time.Time{}
		}
		maps.DeleteFunc(m.Calls, func(_ string, deadline time.Time) bool { return deadline.Before(now) })
		m.Calls[v.call], v.replaced = v.deadline, m.Replacement
		v.save(tx, m)
		return nil
	})
	return m, mine, err
}

// current returns the record of the sandbox in use, or a new one.
func (v *visit) current(tx *store.Tx) (string, Record) {
	for _, row := range Machines.All(tx) {
		if row.Value.Service == v.service.Name() && !row.Value.Discarded {
			return row.Key, row.Value
		}
	}
	// A label says nothing of the chat, and no other bot on the account has the same.
	return labelKey + "-" + strings.ToLower(rand.Text()), Record{Service: v.service.Name()}
}

// replace gives up the sandbox, unless another call already has.
func (v *visit) replace(tx *store.Tx) error {
	if old, found := Machines.Get(tx, v.label); found && !old.Discarded {
		DiscardMachine(tx, v.label)
		label, m := v.current(tx)
		m.Replacement = old.Replacement || !v.created
		Machines.Put(tx, label, m)
	}
	return nil
}

// identify looks for a sandbox that was created and never recorded, and otherwise creates it if that falls to this call.
func (v *visit) identify(ctx context.Context, m Record, mine bool) (id string, err error) {
	if mine {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, m.Changing)
		defer cancel()
	}
	ids, err := v.service.find(ctx, v.label)
	switch {
	case len(ids) > 0:
		id = ids[0]
	case !mine:
		return "", err
	case err == nil:
		if id, err = v.service.create(ctx, v.label, v.awake(m)); err != nil {
			err = fmt.Errorf("no sandbox could be created: %w", err)
			if uncertain(err) {
				return "", err // The claim stays, since the sandbox may yet appear.
			}
		}
		v.created = err == nil
	}
	return id, errors.Join(err, v.edit(ctx, func(m *Record) {
		if m.ID == "" {
			m.ID, m.Changing = id, time.Time{}
		}
	}))
}

// awake is how long the service should keep the sandbox running if the bot is not heard from again.
func (k *Keeper) awake(m Record) time.Duration {
	if k.Idle == 0 {
		return 0
	}
	return time.Until(k.idleAt(m)) + changeTime
}

// idleAt is when the sandbox will have been unused for long enough, if the calls in it never report back.
func (k *Keeper) idleAt(m Record) time.Time {
	last := m.Used
	for _, deadline := range m.Calls {
		if deadline.After(last) {
			last = deadline
		}
	}
	return last.Add(k.Idle)
}

func (v *visit) leave(ctx context.Context, told, noShell bool) {
	err := v.edit(ctx, func(m *Record) {
		delete(m.Calls, v.call)
		m.Used, m.Replacement, m.NoShell = time.Now(), m.Replacement && !told, m.NoShell || noShell
	})
	if err != nil {
		v.Log.Error("noting that a remote sandbox is idle", "chat", v.chat, "error", err)
	}
}

// edit changes the record, even after the call was stopped.
func (v *visit) edit(ctx context.Context, change func(*Record)) error {
	return v.Store.Update(context.WithoutCancel(ctx), v.chat, func(tx *store.Tx) error {
		if m, found := Machines.Get(tx, v.label); found {
			change(&m)
			v.save(tx, m)
		}
		return nil
	})
}

func (v *visit) save(tx *store.Tx, m Record) {
	Machines.Put(tx, v.label, m)
	if v.Idle > 0 {
		tx.Wake(KindMachine, v.label, v.idleAt(m))
	}
}
