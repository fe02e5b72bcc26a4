// Package format holds the tests that stored data keeps opening.
package format

import (
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	_ "remora/app" // links every table
	"remora/app/backup"
	_ "remora/cmd/cluster/dispatch"
	"remora/internal/datadir"
	"remora/store"
	"remora/store/boltdb"
)

// sep divides the parts of a key.
const sep = "\x1f"

var played = flag.String("add-fixture", "", "a backup to make today's fixture of; see scripts/fixture")

// restore opens a backup as today's build would.
func restore(t *testing.T, archive string) (string, *boltdb.DB) {
	in, err := os.Open(archive)
	if err != nil {
		t.Fatal(err)
	}
	defer in.Close()
	data := t.TempDir()
	if _, err := backup.Restore(t.Context(), in, data); err != nil {
		t.Fatalf("%s: %v", archive, err)
	}
	db, err := boltdb.Open(filepath.Join(data, datadir.Database))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	return data, db
}

// No story leaves every table in use with every field set, so a chat with no work due gets a made-up record of each.
func TestAddFixture(t *testing.T) {
	if *played == "" {
		t.Skip("run by scripts/fixture")
	}
	data, db := restore(t, *played)
	err := db.Update(t.Context(), "sample", func(kv store.KV) (err error) {
		for _, table := range store.Tables() {
			if table.Name == "format" {
				continue
			}
			record, key := reflect.New(table.Record), table.Name+sep
			fill(record.Elem(), nil)
			if table.IsLog {
				err, key = errors.Join(err, kv.Put(key, []byte("1"))), key+sep+"0000000000000001"
			}
			raw, bad := json.Marshal(record.Interface())
			err = errors.Join(err, bad, kv.Put(key, raw))
		}
		return err
	})
	if err = errors.Join(err, db.Close(), os.MkdirAll("testdata", 0o755)); err == nil {
		name := fmt.Sprintf("testdata/format-%d-%s.tar.gz", store.Format(), time.Now().UTC().Format(time.DateOnly))
		_, err = backup.Save(t.Context(), data, name, "fixture")
	}
	if err != nil {
		t.Fatal(err)
	}
}

// fill sets every field. above lists the types that contain v, so that a recursive one ends.
func fill(v reflect.Value, above []reflect.Type) {
	if !v.CanSet() || slices.Contains(above, v.Type()) {
		return
	}
	above = append(above, v.Type())
	inner := func(t reflect.Type) reflect.Value {
		value := reflect.New(t).Elem()
		fill(value, above)
		return value
	}
	switch kind := v.Kind(); {
	case v.Type() == reflect.TypeFor[time.Time]():
		v.Set(reflect.ValueOf(time.Date(2026, 1, 2, 3, 4, 5, 6, time.UTC)))
	case v.Type() == reflect.TypeFor[json.RawMessage]():
		v.SetBytes([]byte(`{"sample":1}`))
	case kind == reflect.String:
		v.SetString("sample")
	case kind == reflect.Bool:
		v.SetBool(true)
	case v.CanInt(), v.CanUint(), v.CanFloat():
		v.Set(reflect.ValueOf(1.5).Convert(v.Type()))
	case kind == reflect.Pointer:
		v.Set(inner(v.Type().Elem()).Addr())
	case kind == reflect.Slice:
		v.Set(reflect.Append(v, inner(v.Type().Elem())))
	case kind == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		v.SetMapIndex(inner(v.Type().Key()), inner(v.Type().Elem()))
	case kind == reflect.Struct:
		for i := range v.NumField() {
			fill(v.Field(i), above)
		}
	}
}

func TestEveryFormatHasAFixture(t *testing.T) {
	for format := 1; format <= store.Format(); format++ {
		if found, _ := filepath.Glob(fmt.Sprintf("testdata/format-%d-*.tar.gz", format)); len(found) == 0 {
			t.Errorf("format %d has no fixture: run `make fixture`", format)
		}
	}
}

func TestFixturesOpenWhole(t *testing.T) {
	shapes, rows := map[string]store.Declared{}, map[string]int{}
	for _, table := range store.Tables() {
		shapes[table.Name] = table
	}
	archives, _ := filepath.Glob("testdata/format-*.tar.gz")
	for _, archive := range archives {
		_, db := restore(t, archive)
		chats, err := db.Chats(t.Context())
		for _, scope := range append(chats, store.Global) {
			err = errors.Join(err, db.View(t.Context(), scope, func(kv store.KV) error {
				return kv.Scan("\x01", "\xff", false, func(key string, raw []byte) bool {
					name, rest, _ := strings.Cut(key, sep)
					record := shapes[name].Record
					if shapes[name].IsLog && !strings.Contains(rest, sep) {
						record = reflect.TypeFor[uint64]()
					} else {
						rows[name]++
					}
					if err := survives(raw, record); err != nil {
						t.Errorf("%s, %q, %q: %v; a change of a record's shape needs a migration", archive, scope, key, err)
					}
					return true
				})
			}))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name := range shapes {
		if rows[name] == 0 {
			t.Errorf("no fixture has a row of %q: run `make fixture`", name)
		}
	}
}

// survives fails if reading a record as today's type and writing it again would lose anything.
func survives(raw []byte, record reflect.Type) error {
	if record == nil {
		return errors.New("no table has that name")
	}
	value := reflect.New(record).Interface()
	var before, after any
	err := errors.Join(json.Unmarshal(raw, value), json.Unmarshal(raw, &before))
	again, bad := json.Marshal(value)
	if err = errors.Join(err, bad, json.Unmarshal(again, &after)); err != nil {
		return err
	}
	return kept("", before, after)
}

func kept(path string, before, after any) (err error) {
	switch before := before.(type) {
	case map[string]any:
		fields, _ := after.(map[string]any)
		for name, value := range before {
			err = errors.Join(err, kept(path+"."+name, value, fields[name]))
		}
	case []any:
		items, _ := after.([]any)
		items = append(items, make([]any, len(before))...)
		for i, value := range before {
			err = errors.Join(err, kept(fmt.Sprint(path, ".", i), value, items[i]))
		}
	default:
		if omitted := after == nil && (before == nil || reflect.ValueOf(before).IsZero()); before != after && !omitted {
			err = fmt.Errorf("%s was %v and became %v", path, before, after)
		}
	}
	return err
}

func TestTheFixturesCheckNoticesALoss(t *testing.T) {
	for raw, lost := range map[string]bool{
		`{"panel":"p","items":[{"id":"1"}]}`: false, `{"items":[{"due":"today"}]}`: true, `{"panel":7}`: true, `{"old":{"name":1}}`: true,
	} {
		if err := survives([]byte(raw), reflect.TypeFor[store.Checklist]()); (err != nil) != lost {
			t.Errorf("%s: %v", raw, err)
		}
	}
}
