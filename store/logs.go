package store

import (
	"fmt"
	"strconv"
	"strings"
)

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

// isEntry tells a record from a counter, by its key after the log's name.
func isEntry(key string) bool { return strings.Contains(key, sep) }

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

// Raise keeps the log from giving out a number up to least.
func (l Log[K, V]) Raise(tx *Tx, key K, least uint64) {
	if l.Last(tx, key) < least {
		l.counter().Put(tx, key, least)
	}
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
	scanRecords(tx, l.name+sep+from, l.name+sep+to, backwards, func(key string, value V) bool {
		seq, err := strconv.ParseUint(key[strings.LastIndex(key, sep)+1:], 16, 64)
		if err != nil {
			tx.unreadable(key, err)
			return tx.err == nil
		}
		entries = append(entries, Entry[V]{seq, value})
		return len(entries) != limit
	})
	return entries
}

// ScanRaw visits a key's records as JSON, newest first. The visitor must not keep the bytes or use the Tx.
func (l Log[K, V]) ScanRaw(tx *Tx, key K, visit func(seq uint64, raw []byte)) {
	from := l.name + sep + string(key)
	tx.scan(from+sep, from+end, true, func(key string, raw []byte) bool {
		seq, _ := strconv.ParseUint(key[len(from+sep):], 16, 64)
		visit(seq, raw)
		return true
	})
}

// All returns the records under every key.
func (l Log[K, V]) All(tx *Tx) []V {
	var values []V
	tx.scan(l.name+sep, l.name+end, false, func(key string, raw []byte) bool {
		if !isEntry(key[len(l.name+sep):]) {
			return true
		}
		if value, ok := decode[V](tx, key, raw); ok {
			values = append(values, value)
		}
		return tx.err == nil
	})
	return values
}

// DeleteIf removes the records that match, under every key.
func (l Log[K, V]) DeleteIf(tx *Tx, match func(V) bool) {
	for _, key := range l.keys(tx) {
		for _, entry := range l.After(tx, key, 0, 0) {
			if match(entry.Value) {
				l.Delete(tx, key, entry.Seq)
			}
		}
	}
}

// keys lists the keys that have had records.
func (l Log[K, V]) keys(tx *Tx) []K {
	return findKeys[K](tx, l.name, 0, func(key string) bool { return !isEntry(key) })
}
