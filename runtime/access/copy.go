package access

import (
	"context"

	"remora/store"
	"remora/store/damage"
)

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
