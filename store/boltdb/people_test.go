package boltdb

import (
	"maps"
	"os"
	"path/filepath"
	"testing"

	"remora/internal/chat"
	"remora/store"
	"remora/store/damage"
)

func TestALostCommitBringsBackNobodyWhoWasRemoved(t *testing.T) {
	data := t.TempDir()
	path := filepath.Join(data, "db")
	db, s := opened(t, path)
	left := store.Roster{"test:1": {Role: chat.Owner}}
	for _, change := range []func(*store.Tx){
		func(tx *store.Tx) { store.People.Put(tx, "test:1", left["test:1"]) },
		func(tx *store.Tx) { store.People.Put(tx, "test:2", store.Person{Role: chat.Member}) },
		func(tx *store.Tx) { store.People.Delete(tx, "test:2") },
	} {
		must(t, s.Update(t.Context(), store.Global, func(tx *store.Tx) error { change(tx); return nil }))
	}
	must(t, damage.SavePeople(data, left))
	head := db.file.Load().head.Load()
	must(t, db.Close())
	content, err := os.ReadFile(path)
	must(t, err)
	clear(content[head.offset():][:head.pageSize])
	must(t, os.WriteFile(path, content, 0o600))

	_, s = opened(t, path)
	must(t, s.View(t.Context(), store.Global, func(tx *store.Tx) error {
		if got := tx.Roster(); !maps.Equal(got, left) {
			t.Errorf("the people are %v", got)
		}
		return nil
	}))
}
