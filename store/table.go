package store

import "encoding/json"

// Keys are "table<sep>key", and in a Log "table<sep>key<sep>number". They are
// text, so that a SQL backend can hold them; end sorts just after sep.
const (
	sep = "\x1f"
	end = "\x20"
)

// Table holds records of one type by key. Its name is part of the stored format.
type Table[K ~string, V any] struct{ name string }

// Get returns the record, or the zero value and false.
func (t Table[K, V]) Get(tx *Tx, key K) (value V, found bool) {
	tx.do(func() error {
		raw, err := tx.kv.Get(t.name + sep + string(key))
		if raw != nil {
			value, found = decode[V](tx, t.name+sep+string(key), raw)
		}
		return err
	})
	return value, found
}

// Put creates or replaces a record.
func (t Table[K, V]) Put(tx *Tx, key K, value V) {
	tx.do(func() error {
		raw, err := json.Marshal(value)
		if err != nil {
			return err
		}
		return tx.kv.Put(t.name+sep+string(key), raw)
	})
}

// Delete removes a record, if there is one.
func (t Table[K, V]) Delete(tx *Tx, key K) {
	tx.do(func() error { return tx.kv.Delete(t.name + sep + string(key)) })
}

// Row is a record with its key.
type Row[K, V any] struct {
	Key   K
	Value V
}

// All returns the records in key order.
func (t Table[K, V]) All(tx *Tx) []Row[K, V] {
	var rows []Row[K, V]
	scanRecords(tx, t.name+sep, t.name+end, false, func(key string, value V) bool {
		rows = append(rows, Row[K, V]{K(key[len(t.name+sep):]), value})
		return true
	})
	return rows
}

// DeleteIf removes the records that stale reports, and returns how many remain.
func (t Table[K, V]) DeleteIf(tx *Tx, stale func(V) bool) (left int) {
	for _, row := range t.All(tx) {
		if stale(row.Value) {
			t.Delete(tx, row.Key)
		} else {
			left++
		}
	}
	return left
}

// Single is a record of which a scope has one.
type Single[V any] struct{ name string }

// Get returns the record, or the zero value.
func (s Single[V]) Get(tx *Tx) V {
	value, _ := Table[string, V](s).Get(tx, "")
	return value
}

// Put replaces the record.
func (s Single[V]) Put(tx *Tx, value V) { Table[string, V](s).Put(tx, "", value) }

func scanRecords[V any](tx *Tx, from, to string, backwards bool, visit func(string, V) bool) {
	tx.scan(from, to, backwards, func(key string, raw []byte) bool {
		value, ok := decode[V](tx, key, raw)
		return tx.err == nil && (!ok || visit(key, value))
	})
}

func decode[V any](tx *Tx, key string, raw []byte) (value V, ok bool) {
	if err := json.Unmarshal(raw, &value); err != nil {
		tx.unreadable(key, err)
		return *new(V), false
	}
	return value, true
}
