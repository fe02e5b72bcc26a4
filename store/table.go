package store

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
)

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
		if found = raw != nil; !found {
			return err
		}
		return decode(t.name, raw, &value)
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
	scan(tx, t.name+sep, t.name+end, false, func(key string, value V) bool {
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

// Log holds, for each key, records in the order they were appended. Numbers
// start at 1 and are never reused.
type Log[K ~string, V any] struct{ name string }

// Entry is a record of a Log.
type Entry[V any] struct {
	Seq   uint64
	Value V
}

func (l Log[K, V]) rows() Table[string, V] { return Table[string, V](l) }

// The counter sorts just before its entries, so that an append dirties one page.
func (l Log[K, V]) counter() Table[K, uint64] { return Table[K, uint64](l) }

func entryKey[K ~string](key K, seq uint64) string { return fmt.Sprintf("%s%s%016x", key, sep, seq) }

// Append adds a record and returns its number.
func (l Log[K, V]) Append(tx *Tx, key K, value V) uint64 {
	seq := l.Last(tx, key) + 1
	l.counter().Put(tx, key, seq)
	l.Put(tx, key, seq, value)
	return seq
}

// Last returns the number given to the latest record, or 0.
func (l Log[K, V]) Last(tx *Tx, key K) uint64 {
	seq, _ := l.counter().Get(tx, key)
	return seq
}

// Get returns one record.
func (l Log[K, V]) Get(tx *Tx, key K, seq uint64) (V, bool) {
	return l.rows().Get(tx, entryKey(key, seq))
}

// Put replaces one record.
func (l Log[K, V]) Put(tx *Tx, key K, seq uint64, value V) {
	l.rows().Put(tx, entryKey(key, seq), value)
}

// Delete removes one record.
func (l Log[K, V]) Delete(tx *Tx, key K, seq uint64) { l.rows().Delete(tx, entryKey(key, seq)) }

// Trim removes all but the newest records.
func (l Log[K, V]) Trim(tx *Tx, key K, keep uint64) {
	if last := l.Last(tx, key); last > keep {
		for _, entry := range l.read(tx, entryKey(key, 0), entryKey(key, last-keep+1), false, 0) {
			l.Delete(tx, key, entry.Seq)
		}
	}
}

// Expire removes the oldest records for as long as stale reports them, and reports whether any are left.
func (l Log[K, V]) Expire(tx *Tx, key K, stale func(V) bool) (left bool) {
	for {
		page := l.After(tx, key, 0, 64)
		for _, entry := range page {
			if !stale(entry.Value) {
				return true
			}
			l.Delete(tx, key, entry.Seq)
		}
		if len(page) == 0 {
			return false
		}
	}
}

// drop removes a key's records with their counter, for a key that is never used again.
func (l Log[K, V]) drop(tx *Tx, key K) {
	l.Trim(tx, key, 0)
	l.counter().Delete(tx, key)
}

// After returns up to limit records numbered above seq, oldest first. A limit of 0 means all.
func (l Log[K, V]) After(tx *Tx, key K, seq uint64, limit int) []Entry[V] {
	return l.read(tx, entryKey(key, seq+1), string(key)+end, false, limit)
}

// Newest returns up to limit records, newest first.
func (l Log[K, V]) Newest(tx *Tx, key K, limit int) []Entry[V] {
	return l.read(tx, string(key)+sep, string(key)+end, true, limit)
}

func (l Log[K, V]) read(tx *Tx, from, to string, backwards bool, limit int) []Entry[V] {
	var entries []Entry[V]
	scan(tx, l.name+sep+from, l.name+sep+to, backwards, func(key string, value V) bool {
		seq, err := strconv.ParseUint(key[strings.LastIndex(key, sep)+1:], 16, 64)
		if err != nil {
			tx.err = fmt.Errorf("damaged key in %s: %w", l.name, err)
			return false
		}
		entries = append(entries, Entry[V]{seq, value})
		return len(entries) != limit
	})
	return entries
}

func scan[V any](tx *Tx, from, to string, backwards bool, visit func(string, V) bool) {
	tx.do(func() error {
		return tx.kv.Scan(from, to, backwards, func(key string, raw []byte) bool {
			var value V
			table, _, _ := strings.Cut(key, sep)
			tx.err = decode(table, raw, &value)
			return tx.err == nil && visit(key, value)
		})
	})
}

func decode[V any](table string, raw []byte, into *V) error {
	if err := json.Unmarshal(raw, into); err != nil {
		return fmt.Errorf("damaged record in %s: %w", table, err)
	}
	return nil
}
