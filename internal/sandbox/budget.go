package sandbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"
)

const (
	// ShortJob is the most that a job may take and still count as short.
	ShortJob = 20 * time.Second
	// muchLonger is how many times longer a job must be for another to pass it.
	muchLonger = 8
	// idlersTime is how long idle browsers and kernels have to free their memory before an encode must.
	idlersTime = time.Second
	// mostPassed is how often a job is passed before short ones wait for it.
	mostPassed = 8
)

// ErrDisplaced ends a job whose memory a much shorter one needs. It may ask again at once.
var ErrDisplaced = errors.New("a shorter job needs its memory")

// Budget shares memory and cores among heavy child processes. Memory is never
// overdrawn. Within it short jobs pass long ones, and nobody's jobs keep another person from the cores.
type Budget struct {
	mu               sync.Mutex
	total            Cost
	running, waiting []*claim
	// served numbers each person's latest start, while anyone waits.
	served map[string]int
	starts int
}

// Cost is what a heavy job holds while it runs. One that mostly idles takes no Slots.
type Cost struct {
	Memory int64
	Slots  int
	// For is whose job it is; one that is nobody's counts as everybody's.
	For string
	// Time is how long it is expected to take alone.
	Time time.Duration
	// Displace, if set, is called to end a job that can start over. It must not block.
	Displace func()
}

type claim struct {
	Cost
	// since is when it began to wait or, later, to run.
	since  time.Time
	passed int
	// displacedForIt counts the jobs that were displaced for it.
	displacedForIt int
	// waitsForMemory means that only memory holds it back.
	waitsForMemory, displaced bool
	moved                     chan struct{}
}

// NewBudget returns a budget of the given Memory and Slots.
func NewBudget(total Cost) *Budget { return &Budget{total: total, served: map[string]int{}} }

// Memory returns the whole budget's, and what is free now.
func (b *Budget) Memory() (whole, free int64) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.total.Memory, b.total.Memory - b.held(func(*claim) bool { return true }).Memory
}

// Acquire waits for room, telling queued (which may be nil) its place in line, from 1.
// A cost above the whole budget runs once nothing else does.
func (b *Budget) Acquire(ctx context.Context, cost Cost, queued func(place int)) (release func(), err error) {
	cost.Memory, cost.Slots = min(cost.Memory, b.total.Memory), min(cost.Slots, b.total.Slots)
	c := &claim{Cost: cost, since: time.Now(), moved: make(chan struct{}, 1)}
	release = sync.OnceFunc(func() { b.leave(c) })
	b.mu.Lock()
	b.waiting = append(b.waiting, c)
	b.admit()
	b.mu.Unlock()
	// Time alone changes who may pass whom.
	tick := time.NewTicker(idlersTime)
	defer tick.Stop()
	for told := 0; ; {
		select {
		case <-ctx.Done():
			release()
			return nil, context.Cause(ctx)
		case <-tick.C:
			b.mu.Lock()
			b.admit()
			b.mu.Unlock()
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

// Wanted reports whether a job waits for memory that those who only idle could give up.
func (b *Budget) Wanted() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.ContainsFunc(b.waiting, func(c *claim) bool {
		return c.waitsForMemory && b.fits(c, func(r *claim) bool { return r.Slots == 0 })
	})
}

func (b *Budget) leave(c *claim) {
	b.mu.Lock()
	defer b.mu.Unlock()
	is := func(other *claim) bool { return other == c }
	b.running, b.waiting = slices.DeleteFunc(b.running, is), slices.DeleteFunc(b.waiting, is)
	b.admit()
}

func (b *Budget) admit() {
	all := slices.Clone(b.waiting)
	for b.startNext() {
	}
	if len(b.waiting) == 0 {
		maps.DeleteFunc(b.served, func(person string, _ int) bool {
			return !slices.ContainsFunc(b.running, func(r *claim) bool { return r.For == person })
		})
	}
	for _, c := range all {
		select {
		case c.moved <- struct{}{}:
		default:
		}
	}
}

// startNext starts the first job that may run, and reports whether there was one.
func (b *Budget) startNext() bool {
	slices.SortStableFunc(b.waiting, b.byTurn)
	var ahead []*claim
	for i, c := range b.waiting {
		c.waitsForMemory = false
		if !b.hasCores(c) || slices.ContainsFunc(ahead, func(first *claim) bool { return b.holdsBack(first, c) }) {
			continue
		}
		c.waitsForMemory = !b.fits(c, func(*claim) bool { return false })
		if c.waitsForMemory {
			b.displaceFor(c)
			ahead = append(ahead, c)
			continue
		}
		for _, first := range ahead {
			first.passed++
		}
		b.starts++
		b.served[c.For] = b.starts
		c.since = time.Now()
		b.running, b.waiting = append(b.running, c), slices.Delete(b.waiting, i, i+1)
		return true
	}
	return false
}

// byTurn puts first a job for which room is being made, then whoever has the fewest running, then whoever was served longest ago.
func (b *Budget) byTurn(x, y *claim) int {
	slots := func(c *claim) int { return b.held(func(r *claim) bool { return r.For == c.For }).Slots }
	return cmp.Or(y.displacedForIt-x.displacedForIt, slots(x)-slots(y), b.served[x.For]-b.served[y.For], x.since.Compare(y.since))
}

// held adds up the Memory and Slots of the running jobs that count.
func (b *Budget) held(counts func(*claim) bool) (total Cost) {
	for _, r := range b.running {
		if counts(r) {
			total.Memory += r.Memory
			total.Slots += r.Slots
		}
	}
	return total
}

// hasCores lets a person's first job share the cores with other people's. Their further ones wait for free slots.
func (b *Budget) hasCores(c *claim) bool {
	own := b.held(func(r *claim) bool { return !c.passes(r) && (r.For == c.For || r.For == "") })
	all := b.held(func(r *claim) bool { return !c.passes(r) })
	return c.Slots == 0 || own.Slots == 0 || all.Slots+c.Slots <= b.total.Slots
}

// fits reports whether there would be memory for a job once some of those running have left.
func (b *Budget) fits(c *claim, leaves func(*claim) bool) bool {
	return c.Memory+b.held(func(r *claim) bool { return !leaves(r) }).Memory <= b.total.Memory
}

// holdsBack reports whether a job that waits for memory keeps a later one from taking any.
// It keeps a short one only for as long as other short ones need to finish.
func (b *Budget) holdsBack(first, later *claim) bool {
	if later.Time > ShortJob && !later.passes(first) {
		return true
	}
	return first.passed >= mostPassed && b.fits(first, func(r *claim) bool { return r.Time <= ShortJob && time.Since(r.since) < 3*ShortJob })
}

// displaceFor ends the newest long jobs, if that makes room for a much shorter one. The
// oldest is spared, so every job ends no later than if it had waited for those before it.
func (b *Budget) displaceFor(c *claim) {
	oldest := slices.IndexFunc(b.running, func(r *claim) bool { return r.Time > ShortJob })
	if oldest < 0 || time.Since(c.since) < idlersTime {
		return
	}
	may := func(r *claim) bool {
		return r != b.running[oldest] && r.Displace != nil && r.Time > ShortJob && c.passes(r)
	}
	// A short job will soon free its memory by itself.
	leaving := func(r *claim) bool {
		return r.displaced || r.Slots > 0 && r.Time <= ShortJob && time.Since(r.since) < ShortJob
	}
	if !b.fits(c, func(r *claim) bool { return may(r) || leaving(r) }) {
		return
	}
	for _, r := range slices.Backward(b.running) {
		if may(r) && !r.displaced && !b.fits(c, leaving) {
			r.displaced = true
			c.displacedForIt++
			r.Displace()
		}
	}
}

// passes reports whether another job is much longer.
func (c *claim) passes(other *claim) bool { return other.Time > muchLonger*max(c.Time, time.Second) }
