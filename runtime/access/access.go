// Package access knows who may use the bot, and in which role.
package access

import (
	"context"
	"crypto/subtle"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"remora/internal/chat"
	"remora/store"
	"remora/store/damage"
)

// pairingCode is global, and empty once it has been used.
var pairingCode = store.NewSingle("pairing_code", store.Rules[string]{Forget: store.Kept})

// Access is safe for concurrent use once its fields are set.
type Access struct {
	Store *store.Store
	// Owners and Members come from the settings. A member may be "platform:*".
	Owners, Members []chat.UserID
	// Data, if set, is the folder that holds a second copy of the stored people.
	Data string

	// copying is held while the copy or the people change.
	copying sync.Mutex
	// code is the pairing code that this process offered. Messages are compared with it, not with the stored one, to save a read.
	code atomic.Value
}

// Role returns a person's present role.
func (a *Access) Role(ctx context.Context, user chat.User) (role chat.Role, err error) {
	if slices.Contains(a.Owners, user.ID) {
		return chat.Owner, nil
	}
	err = a.Store.Read(ctx, store.Global, func(tx *store.Tx) {
		person, _ := store.People.Get(tx, user.ID)
		role = person.Role
	})
	switch {
	case role != chat.Stranger:
	case slices.Contains(a.Members, user.ID):
		role = chat.Member
	case !user.Outsider && slices.Contains(a.Members, chat.UserID(user.ID.Platform()+":*")):
		role = chat.Guest
	}
	return role, err
}

// AllOwners lists the configured and the paired owners.
func (a *Access) AllOwners(ctx context.Context) ([]chat.User, error) {
	var owners []chat.User
	for _, id := range a.Owners {
		owners = append(owners, chat.User{ID: id, Role: chat.Owner})
	}
	err := a.Store.Read(ctx, store.Global, func(tx *store.Tx) {
		for _, row := range store.People.All(tx) {
			if row.Value.Role == chat.Owner && !slices.Contains(a.Owners, row.Key) {
				owners = append(owners, chat.User{ID: row.Key, Name: row.Value.Name, Role: chat.Owner})
			}
		}
	})
	return owners, err
}

// OfferPairing returns a code that makes its first user an owner. It is a new one,
// unless keep is set and another of the bot's processes has one on offer.
func (a *Access) OfferPairing(ctx context.Context, keep bool) (code string, err error) {
	err = a.Store.Write(ctx, store.Global, func(tx *store.Tx) {
		code = pairingCode.Get(tx)
		if code == "" || !keep {
			code = chat.NewToken()
			pairingCode.Put(tx, code)
		}
	})
	a.code.Store(code)
	return code, err
}

// Code returns the pairing code that this process has on offer, if any.
func (a *Access) Code() string {
	code, _ := a.code.Load().(string)
	return code
}

// Pair makes a person an owner if code is the pairing code, and uses it up.
func (a *Access) Pair(ctx context.Context, user chat.User, code string) (paired bool, err error) {
	if offered := a.Code(); offered == "" || subtle.ConstantTimeCompare([]byte(code), []byte(offered)) != 1 {
		return false, nil
	}
	err = a.changePeople(ctx, func(tx *store.Tx) {
		paired = pairingCode.Get(tx) == code
		if paired {
			pairingCode.Put(tx, "")
			store.People.Put(tx, user.ID, store.Person{Name: user.Name, Role: chat.Owner, Since: time.Now()})
		}
	})
	if err == nil {
		a.code.CompareAndSwap(code, "")
	}
	return paired && err == nil, err
}

// changePeople keeps the second copy either exact or absent, so that a
// rebuild of the database never brings back someone who was removed.
func (a *Access) changePeople(ctx context.Context, change func(*store.Tx)) error {
	if a.Data == "" {
		return a.Store.Write(ctx, store.Global, change)
	}
	a.copying.Lock()
	defer a.copying.Unlock()
	// Reading first has any damage mended while the copy is still there.
	if _, err := a.roster(ctx); err != nil {
		return err
	}
	if err := damage.DropPeople(a.Data); err != nil {
		return err
	}
	err := a.Store.Write(ctx, store.Global, change)
	_ = a.saveCopy(context.WithoutCancel(ctx)) // KeepCopy tries again.
	return err
}

// KeepCopy writes the second copy of the people if it is missing or wrong.
func (a *Access) KeepCopy(ctx context.Context) error {
	a.copying.Lock()
	defer a.copying.Unlock()
	return a.saveCopy(ctx)
}

func (a *Access) saveCopy(ctx context.Context) error {
	people, err := a.roster(ctx)
	if err != nil {
		return err
	}
	return damage.SavePeople(a.Data, people)
}

func (a *Access) roster(ctx context.Context) (people store.Roster, err error) {
	err = a.Store.Read(ctx, store.Global, func(tx *store.Tx) { people = tx.Roster() })
	return people, err
}
