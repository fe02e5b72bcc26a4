// Package sharedstate holds what the bot's processes must agree on but can afford to
// lose: send rates, previews, signs of work. A lone process keeps it in memory.
package sharedstate

import (
	"context"
	"encoding/json"
	"maps"
	"reflect"
	"sync"
	"time"
)

// State is common to several processes. A nil State means that this process is the only one.
type State interface {
	// Swap atomically replaces a value with what fn makes of it; nil is no value. It
	// may call fn more than once. A value is kept for life after its last change.
	Swap(ctx context.Context, key string, life time.Duration, fn func(old []byte) ([]byte, error)) error
	// Announce passes a message to the topic's listeners in every process.
	Announce(ctx context.Context, topic string, message []byte) error
	// Listen passes a topic's messages to hear until ctx ends, and nil whenever some may have been missed.
	Listen(ctx context.Context, topic string, hear func(message []byte))
}

// Table holds values of one type by key. A missing value is the zero value.
type Table[V any] struct {
	shared State
	name   string
	life   time.Duration

	mu      sync.Mutex
	entries map[string]entry[V]
	swept   time.Time
}

type entry[V any] struct {
	value V
	used  time.Time
}

// NewTable returns a table whose values last for at least life after their last change.
func NewTable[V any](shared State, name string, life time.Duration) *Table[V] {
	return &Table[V]{shared: shared, name: name, life: life, entries: map[string]entry[V]{}}
}

// Change reads and changes a value atomically. fn must not block, and may be called
// more than once, so it sets anew all that it reports. With no State, it cannot fail.
func (t *Table[V]) Change(ctx context.Context, key string, fn func(*V)) error {
	if t.shared == nil {
		t.changeHere(key, fn)
		return nil
	}
	return t.shared.Swap(ctx, t.name+"/"+key, t.life, func(old []byte) ([]byte, error) {
		var value V
		if json.Unmarshal(old, &value) != nil {
			// It is missing, or another version's.
			value = *new(V)
		}
		fn(&value)
		if isZero(&value) {
			return nil, nil
		}
		return json.Marshal(value)
	})
}

func (t *Table[V]) changeHere(key string, fn func(*V)) {
	t.mu.Lock()
	defer t.mu.Unlock()
	now := time.Now()
	if now.Sub(t.swept) > t.life/10 {
		t.swept = now
		maps.DeleteFunc(t.entries, func(_ string, e entry[V]) bool { return now.Sub(e.used) > t.life })
	}
	e := t.entries[key]
	fn(&e.value)
	if isZero(&e.value) {
		delete(t.entries, key)
	} else {
		t.entries[key] = entry[V]{e.value, now}
	}
}

func isZero[V any](value *V) bool { return reflect.ValueOf(value).Elem().IsZero() }
