package sandbox

import (
	"context"
	"slices"
	"sync"
)

// Budget shares memory and cores among heavy child processes, first come first served.
type Budget struct {
	mu      sync.Mutex
	total   Cost
	used    Cost
	waiting []*claim
}

// Cost is what a heavy job holds while it runs. One that mostly idles takes no Slots.
type Cost struct {
	Memory int64
	Slots  int
}

type claim struct {
	cost    Cost
	granted bool
	moved   chan struct{}
}

// NewBudget returns a budget of the given size.
func NewBudget(total Cost) *Budget { return &Budget{total: total} }

// Acquire waits for room, telling queued (which may be nil) its place in line, from 1.
// A cost above the whole budget runs once nothing else does.
func (b *Budget) Acquire(ctx context.Context, cost Cost, queued func(place int)) (release func(), err error) {
	c := &claim{cost: Cost{min(cost.Memory, b.total.Memory), min(cost.Slots, b.total.Slots)}, moved: make(chan struct{}, 1)}
	release = sync.OnceFunc(func() { b.leave(c) })
	b.mu.Lock()
	b.waiting = append(b.waiting, c)
	b.admit()
	b.mu.Unlock()
	for told := 0; ; {
		select {
		case <-ctx.Done():
			release()
			return nil, context.Cause(ctx)
		case <-c.moved:
		}
		b.mu.Lock()
		place := slices.Index(b.waiting, c) + 1
		b.mu.Unlock()
		if place == 0 {
			return release, nil
		}
		if queued != nil && place != told {
			told = place
			queued(place)
		}
	}
}

// Wanted reports whether a job waits for room, so that whoever only idles can give theirs up.
func (b *Budget) Wanted() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.waiting) > 0
}

func (b *Budget) leave(c *claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if c.granted {
		b.used = Cost{b.used.Memory - c.cost.Memory, b.used.Slots - c.cost.Slots}
	}
	b.waiting = slices.DeleteFunc(b.waiting, func(other *claim) bool { return other == c })
	b.admit()
}

func (b *Budget) admit() {
	blocked := false
	b.waiting = slices.DeleteFunc(b.waiting, func(c *claim) bool {
		after := Cost{b.used.Memory + c.cost.Memory, b.used.Slots + c.cost.Slots}
		blocked = blocked || after.Memory > b.total.Memory || after.Slots > b.total.Slots
		if !blocked {
			b.used, c.granted = after, true
		}
		select {
		case c.moved <- struct{}{}:
		default:
		}
		return c.granted
	})
}
