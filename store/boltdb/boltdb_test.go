package boltdb

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/store"
	"remora/test/kit/storetest"
)

func mustOpen(t *testing.T, path string) *DB {
	t.Helper()
	db, err := Open(path)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestContract(t *testing.T) {
	storetest.Run(t, func(t *testing.T) store.Backend { return mustOpen(t, filepath.Join(t.TempDir(), "db")) })
}

func TestASecondOpenFails(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	mustOpen(t, path)
	if _, err := Open(path); !errors.Is(err, ErrInUse) {
		t.Fatalf("got %v", err)
	}
}

func TestAPanicFailsOnlyItsOwnWrite(t *testing.T) {
	db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
	if err := db.Update(t.Context(), "a", func(store.KV) error { panic("boom") }); err == nil {
		t.Fatal("the panic was not reported")
	}
	if err := db.Update(t.Context(), "a", func(kv store.KV) error { return kv.Put("k", []byte("v")) }); err != nil {
		t.Fatal(err)
	}
}

func TestADamagedFileIsRefusedAndLeftAlone(t *testing.T) {
	path := filepath.Join(t.TempDir(), "db")
	db := mustOpen(t, path)
	err := db.Update(t.Context(), "a", func(kv store.KV) (err error) {
		for i := range 500 {
			err = errors.Join(err, kv.Put(fmt.Sprint(i), bytes.Repeat([]byte("x"), 200)))
		}
		return err
	})
	good, readErr := os.ReadFile(path)
	if err = errors.Join(err, readErr, db.Close()); err != nil {
		t.Fatal(err)
	}
	page := os.Getpagesize()
	for name, content := range map[string][]byte{
		"empty":          {},
		"text":           bytes.Repeat([]byte("not a database\n"), 3000),
		"cut short":      good[:5*page],
		"pages wiped":    append(bytes.Clone(good[:2*page]), make([]byte, len(good)-2*page)...),
		"headers ruined": append(bytes.Repeat([]byte{7}, 2*page), good[2*page:]...),
	} {
		path := filepath.Join(t.TempDir(), "db")
		if err := os.WriteFile(path, content, 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "is damaged") {
			t.Errorf("%s: got %v", name, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(after, content) {
			t.Errorf("%s: the file was changed", name)
		}
	}
}

// A commit is shared, so the pages may have been emptied by another chat's write.
func TestABackwardScanCrossesPagesEmptiedInTheSameCommit(t *testing.T) {
	const n = 300
	for _, gap := range [][2]int{{100, 200}, {0, 200}, {100, n}, {0, n}} {
		db := mustOpen(t, filepath.Join(t.TempDir(), "db"))
		name := func(i int) string { return fmt.Sprintf("%03d", i) }
		err := db.Update(t.Context(), "a", func(kv store.KV) (err error) {
			for i := range n {
				err = errors.Join(err, kv.Put(name(i), make([]byte, 500)))
			}
			return err
		})
		err = errors.Join(err, db.Update(t.Context(), "a", func(kv store.KV) (err error) {
			for i := gap[0]; i < gap[1]; i++ {
				err = errors.Join(err, kv.Delete(name(i)))
			}
			for _, to := range []int{150, 200, n} {
				got, want := 0, min(to, gap[0])+max(0, to-gap[1])
				err = errors.Join(err, kv.Scan("", name(to), true, func(string, []byte) bool { got++; return true }))
				if got != want {
					t.Errorf("without %v, %d keys were found below %d, want %d", gap, got, to, want)
				}
			}
			return err
		}))
		if err != nil {
			t.Fatal(err)
		}
	}
}
