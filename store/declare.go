package store

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"time"
)

// Day is the unit of most records' lives.
const Day = 24 * time.Hour

// Fate is what /forget does to a table.
type Fate int

// A table must state one of these.
const (
	Erased Fate = iota + 1
	Kept
)

// Lives are the operator's settings on how long records last.
type Lives struct{ Logs, Runs time.Duration }

// Rules are what a table's owner declares about it. Retention, /forget, mending and the cluster's import follow them.
type Rules[V any] struct {
	Forget Fate
	// Expired reports whether a chat's record may be removed. Without it, only the owner removes any.
	Expired func(V, Lives) bool
	// Unhurried means that its records expire when the chat is next tidied, and are no reason to tidy it.
	Unhurried bool
	// Newest, for a Log, is how many records a key keeps however recent the rest are.
	Newest uint64
	// Uncounted marks a Log whose owner numbers the records and never appends.
	Uncounted bool
	// Lost completes the sentence "lost.<Lost>", which a chat is told if damage takes records.
	Lost string
	// Counted is the table's name in the report of an import.
	Counted string
}

// Declared is a table without its types.
type Declared struct {
	Name          string
	Record        reflect.Type
	IsLog         bool
	Forget        Fate
	Lost, Counted string
	// Count returns how many records it has in a scope. It decodes them, and so meets any that is damaged.
	Count func(*Tx) int

	uncounted bool
	// expire, if set, reports whether any record is left for which the chat must be tidied again.
	expire func(*Tx, Lives) bool
}

// Both are written only while packages are initialised, since a damaged file is mended before there is a Store.
var (
	declared = map[string]Declared{}
	menders  []func(*Tx)
)

// Tables lists every table that is linked into the program, by name.
func Tables() []Declared {
	return slices.SortedFunc(maps.Values(declared), func(a, b Declared) int { return strings.Compare(a.Name, b.Name) })
}

// OnMend has fn put a chat's records in order after damage, and wake their work. Call it from init.
func OnMend(fn func(*Tx)) { menders = append(menders, fn) }

func declare[V any](table Declared, rules Rules[V], expire func(tx *Tx, stale func(V) bool) (left bool)) {
	if _, taken := declared[table.Name]; taken || rules.Forget == 0 || !tableName.MatchString(table.Name+sep) {
		panic("the table " + table.Name + " needs a plain name of its own, and must say what /forget does to it")
	}
	table.Record = reflect.TypeFor[V]()
	table.Forget, table.Lost, table.Counted, table.uncounted = rules.Forget, rules.Lost, rules.Counted, rules.Uncounted
	if rules.Expired != nil {
		table.expire = func(tx *Tx, lives Lives) bool {
			return expire(tx, func(record V) bool { return rules.Expired(record, lives) }) && !rules.Unhurried
		}
	}
	declared[table.Name] = table
}

// NewTable declares a Table, as a package's variable.
func NewTable[K ~string, V any](name string, rules Rules[V]) Table[K, V] {
	t := Table[K, V]{name}
	table := Declared{Name: name, Count: func(tx *Tx) int { return len(t.All(tx)) }}
	declare(table, rules, func(tx *Tx, stale func(V) bool) bool { return t.DeleteIf(tx, stale) > 0 })
	return t
}

// NewSingle declares a Single, as a package's variable.
func NewSingle[V any](name string, rules Rules[V]) Single[V] {
	return Single[V](NewTable[string](name, rules))
}

// NewLog declares a Log, as a package's variable.
func NewLog[K ~string, V any](name string, rules Rules[V]) Log[K, V] {
	l := Log[K, V]{name}
	table := Declared{Name: name, IsLog: true, Count: func(tx *Tx) int { return len(l.All(tx)) }}
	declare(table, rules, func(tx *Tx, stale func(V) bool) (left bool) {
		for _, key := range l.keys(tx) {
			if rules.Newest > 0 {
				l.Trim(tx, key, rules.Newest)
			}
			left = l.Expire(tx, key, stale) || left
		}
		return left
	})
	return l
}

// Expire removes a chat's expired records. It reports whether tables, and whether logs, hold more that will expire.
func (tx *Tx) Expire(lives Lives) (inTables, inLogs bool) {
	for _, table := range Tables() {
		if table.expire != nil && table.expire(tx, lives) {
			inTables, inLogs = inTables || !table.IsLog, inLogs || table.IsLog
		}
	}
	return inTables, inLogs
}
