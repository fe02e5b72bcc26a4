package telegram

import (
	"maps"
	"sync"
	"time"
)

const recentLife = 10 * time.Minute

// recent holds values by key, and forgets those that have not been used for a while.
type recent[V any] struct {
	mu      sync.Mutex
	entries map[string]*recentEntry[V]
	swept   time.Time
}

type recentEntry[V any] struct {
	value V
	used  time.Time
}

// get returns the key's value, which starts as the zero value.
func (r *recent[V]) get(key string) *V {
	r.mu.Lock()
	defer r.mu.Unlock()
	now := time.Now()
	if r.entries == nil {
		r.entries = map[string]*recentEntry[V]{}
	}
	if now.Sub(r.swept) > recentLife/10 {
		r.swept = now
		maps.DeleteFunc(r.entries, func(_ string, e *recentEntry[V]) bool { return now.Sub(e.used) > recentLife })
	}
	if r.entries[key] == nil {
		r.entries[key] = &recentEntry[V]{}
	}
	r.entries[key].used = now
	return &r.entries[key].value
}
