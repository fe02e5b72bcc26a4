// Package storetest is the contract suite that every store.Backend passes.
package storetest

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// Run runs the suite. Open returns an empty backend, and closes it when the test ends.
func Run(t *testing.T, open func(*testing.T) store.Backend) {
	for name, test := range map[string]func(*testing.T, store.Backend){
		"it behaves as a map a scope":        likeAMap,
		"a failed write leaves no trace":     failuresRollBack,
		"concurrent writes are serial":       concurrentWrites,
		"due work is ordered and is movable": dueWork,
		"any bytes, over many pages":         anyBytes,
		"a wipe keeps what is live":          wipeKeeps,
		"a bad record goes, and only it":     badRecord,
	} {
		t.Run(name, func(t *testing.T) { test(t, open(t)) })
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func scan(kv store.KV, from, to string, backwards bool) (rows []string, err error) {
	err = kv.Scan(from, to, backwards, func(key string, value []byte) bool {
		rows = append(rows, key+"="+string(value))
		return true
	})
	return rows, err
}

func likeAMap(t *testing.T, db store.Backend) {
	random := rand.New(rand.NewPCG(1, 2))
	// One id is the start of another, as real ones are.
	models := map[chat.ID]map[string]string{store.Global: {}, "a": {}, "a-1": {}}
	scopes := slices.Sorted(maps.Keys(models))
	key := func() string { return fmt.Sprintf("t\x1f%c%d", []rune("aZé_")[random.IntN(4)], random.IntN(12)) }
	for step := range 150 {
		scope := scopes[random.IntN(len(scopes))]
		model := models[scope]
		must(t, db.Update(t.Context(), scope, func(kv store.KV) error {
			put, deleted, from, to, backwards := key(), key(), key(), key(), step%2 == 0
			model[put] = fmt.Sprint(step)
			delete(model, deleted)
			if err := errors.Join(kv.Put(put, fmt.Append(nil, step)), kv.Delete(deleted)); err != nil {
				return err
			}
			var want []string
			for _, k := range slices.Sorted(maps.Keys(model)) {
				if from <= k && k < to {
					want = append(want, k+"="+model[k])
				}
			}
			if backwards {
				slices.Reverse(want)
			}
			got, err := scan(kv, from, to, backwards)
			if err == nil && !slices.Equal(got, want) {
				err = fmt.Errorf("step %d: scanned %q, want %q", step, got, want)
			}
			return err
		}))
	}
	chats, err := db.Chats(t.Context())
	must(t, err)
	slices.Sort(chats)
	if !slices.Equal(chats, scopes[1:]) {
		t.Errorf("chats are %q", chats)
	}
}

func failuresRollBack(t *testing.T, db store.Backend) {
	must(t, db.Update(t.Context(), "a", func(kv store.KV) error { return kv.Put("kept", []byte("1")) }))
	refusal := errors.New("no")
	err := db.Update(t.Context(), "a", func(kv store.KV) error {
		return errors.Join(kv.Put("kept", []byte("2")), kv.Put("new", []byte("3")), kv.Delete("kept"), kv.SetDue("k", "", time.Now()), refusal)
	})
	if !errors.Is(err, refusal) {
		t.Fatalf("the error was %v", err)
	}
	must(t, db.View(t.Context(), "a", func(kv store.KV) error {
		rows, err := scan(kv, "a", "z", false)
		if !slices.Equal(rows, []string{"kept=1"}) {
			t.Errorf("the records are %q", rows)
		}
		return err
	}))
	if due := listDue(t, db); len(due) > 0 {
		t.Errorf("due work was left: %v", due)
	}
}

// concurrentWrites mixes failing writers among the rest, since they share commits.
func concurrentWrites(t *testing.T, db store.Backend) {
	records, err := store.Open(t.Context(), db)
	must(t, err)
	var writers sync.WaitGroup
	for i := range 90 {
		writers.Go(func() {
			err := records.Update(t.Context(), "a", func(tx *store.Tx) error {
				store.Activity.Append(tx, "", store.ActivityEntry{})
				if i%3 == 0 {
					return errors.New("no")
				}
				return nil
			})
			if (err != nil) != (i%3 == 0) {
				t.Errorf("writer %d got %v", i, err)
			}
		})
	}
	writers.Wait()
	must(t, records.Read(t.Context(), "a", func(tx *store.Tx) {
		if n, last := len(store.Activity.After(tx, "", 0, 0)), store.Activity.Last(tx, ""); n != 60 || last != 60 {
			t.Errorf("%d entries, the last numbered %d; want 60", n, last)
		}
	}))
}

func listDue(t *testing.T, db store.Backend) (list []string) {
	must(t, db.Due(t.Context(), func(wake store.Wake) bool {
		list = append(list, fmt.Sprint(wake.Chat, "/", wake.Kind, "/", wake.Key, "@", wake.At.Unix()))
		return true
	}))
	return list
}

func dueWork(t *testing.T, db store.Backend) {
	set := func(scope chat.ID, key string, at time.Time) {
		must(t, db.Update(t.Context(), scope, func(kv store.KV) error { return kv.SetDue("k", key, at) }))
	}
	set("a", "x", time.Unix(30, 0))
	set("b", "x", time.Unix(20, 0))
	set("a", "y", time.Unix(5, 0))
	set("a", "x", time.Unix(10, 0))
	set("a", "y", time.Time{})
	if got, want := listDue(t, db), []string{"a/k/x@10", "b/k/x@20"}; !slices.Equal(got, want) {
		t.Errorf("due %q, want %q", got, want)
	}
}

func anyBytes(t *testing.T, db store.Backend) {
	var want, wantDue []string
	must(t, db.Update(t.Context(), "a", func(kv store.KV) (err error) {
		for i := range 256 {
			key := string([]byte{'t', byte(i), 0, 0xff})
			want, wantDue = append(want, key+"="+key[1:]), append(wantDue, "a/k/"+key+"@7")
			err = errors.Join(err, kv.Put(key, []byte(key[1:])), kv.SetDue("k", key, time.Unix(7, 0)))
		}
		return err
	}))
	must(t, db.View(t.Context(), "a", func(kv store.KV) error {
		forwards, err := scan(kv, "t", "u", false)
		must(t, err)
		backwards, err := scan(kv, "t", "u", true)
		must(t, err)
		slices.Reverse(backwards)
		if !slices.Equal(forwards, want) || !slices.Equal(backwards, want) {
			t.Errorf("scanned %q and, backwards, %q", forwards, backwards)
		}
		at, err := kv.DueAt("k", "t\x00\x00\xff")
		if at.Unix() != 7 {
			t.Errorf("due at %v", at)
		}
		return err
	}))
	if got := listDue(t, db); !slices.Equal(got, wantDue) {
		t.Errorf("due %q", got)
	}
}

func wipeKeeps(t *testing.T, db store.Backend) {
	must(t, db.Update(t.Context(), "a", func(kv store.KV) error {
		return errors.Join(kv.Put("gone", make([]byte, 20_000)), kv.Put("kept", []byte("v")))
	}))
	must(t, db.Update(t.Context(), "a", func(kv store.KV) error { return kv.Delete("gone") }))
	must(t, db.Wipe(t.Context()))
	must(t, db.View(t.Context(), "a", func(kv store.KV) error {
		rows, err := scan(kv, "a", "z", false)
		if !slices.Equal(rows, []string{"kept=v"}) {
			t.Errorf("left: %.80q", rows)
		}
		return err
	}))
}

func badRecord(t *testing.T, db store.Backend) {
	s, err := store.Open(t.Context(), db)
	must(t, err)
	must(t, db.Update(t.Context(), "a", func(kv store.KV) error {
		return errors.Join(kv.Put("menus\x1fbad", []byte(`{"choi`)), kv.Put("menus\x1fgood", []byte(`{}`)))
	}))
	var menus []store.Row[string, store.Menu]
	read := func(tx *store.Tx) error {
		menus = store.Menus.All(tx)
		return nil
	}
	if err := s.Update(t.Context(), "a", read); !errors.Is(err, store.ErrDamaged) {
		t.Fatalf("a writer got %v", err)
	}
	must(t, s.Update(t.Context(), "a", read))
	if len(menus) != 1 || menus[0].Key != "good" {
		t.Errorf("left: %v", menus)
	}
}
