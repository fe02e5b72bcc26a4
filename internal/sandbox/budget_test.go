package sandbox

import (
	"context"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// queue plays jobs against a budget of 768 and one slot, in a bubble's time.
type queue struct {
	t      *testing.T
	budget *Budget
	mu     sync.Mutex
	on     []string
	ends   map[string]func()
}

func withQueue(t *testing.T, play func(*queue)) {
	synctest.Test(t, func(t *testing.T) {
		play(&queue{t: t, budget: NewBudget(Cost{Memory: 768, Slots: 1}), ends: map[string]func(){}})
	})
}

// add starts a job named person.what. One with a time is an encode, which starts over when displaced.
func (q *queue) add(name string, memory int64, takes time.Duration) {
	ctx, end := context.WithCancel(q.t.Context())
	q.ends[name] = end
	go func() {
		for ctx.Err() == nil {
			q.attempt(ctx, name, Cost{Memory: memory, Time: takes})
		}
	}()
	time.Sleep(time.Millisecond)
}

func (q *queue) attempt(ctx context.Context, name string, cost Cost) {
	ctx, displace := context.WithCancel(ctx)
	defer displace()
	cost.For, _, _ = strings.Cut(name, ".")
	if cost.Time > 0 {
		cost.Slots, cost.Displace = 1, displace
	}
	release, err := q.budget.Acquire(ctx, cost, nil)
	if err != nil {
		return
	}
	defer release()
	q.mu.Lock()
	q.on = append(q.on, name)
	q.mu.Unlock()
	<-ctx.Done()
	q.mu.Lock()
	q.on = slices.DeleteFunc(q.on, func(other string) bool { return other == name })
	q.mu.Unlock()
}

func (q *queue) end(name string) {
	q.ends[name]()
	synctest.Wait()
}

func (q *queue) want(names string) {
	q.t.Helper()
	synctest.Wait()
	q.mu.Lock()
	defer q.mu.Unlock()
	if got := strings.Join(slices.Sorted(slices.Values(q.on)), " "); got != names {
		q.t.Errorf("running: %s; want %s", got, names)
	}
}

func TestShortJobsAndOtherPeoplePassAQueueOfLongOnes(t *testing.T) {
	withQueue(t, func(q *queue) {
		q.add("ana.1", 150, 2*time.Hour)
		q.add("ana.2", 150, 2*time.Hour)
		q.add("ben.1", 150, 2*time.Hour)
		q.add("cy.kernel", 200, 0)
		q.add("ana.clip", 150, time.Second)
		q.want("ana.1 ana.clip ben.1 cy.kernel")
		if q.budget.Wanted() {
			t.Error("a job that waits for a core would end idle kernels")
		}
		q.end("ana.clip")
		q.end("ana.1")
		q.want("ana.2 ben.1 cy.kernel")
	})
}

func TestPeopleTakeTurnsForMemory(t *testing.T) {
	withQueue(t, func(q *queue) {
		for _, name := range []string{"ana.1", "ana.2", "ana.3", "ben.1", "ben.2", "cy.1"} {
			q.add(name, 500, time.Hour)
		}
		for _, name := range []string{"ana.1", "ben.1", "cy.1", "ana.2", "ben.2", "ana.3"} {
			q.want(name)
			q.end(name)
		}
	})
}

func TestTheNewestLongJobsGiveUpTheirMemoryAndTheOldestNever(t *testing.T) {
	withQueue(t, func(q *queue) {
		for _, name := range []string{"ana.1", "ben.1", "cy.1", "di.1", "eve.1"} {
			q.add(name, 150, 2*time.Hour)
		}
		q.add("ana.browser", 300, 0)
		time.Sleep(2 * idlersTime)
		q.want("ana.1 ana.browser ben.1 cy.1")
		q.end("ana.browser")
		q.want("ana.1 ben.1 cy.1 di.1 eve.1")
		q.add("ben.huge", 700, time.Second)
		time.Sleep(time.Minute)
		q.want("ana.1 ben.1 cy.1 di.1 eve.1")
	})
}

func TestAStreamOfShortJobsDoesNotStarveALargeOne(t *testing.T) {
	withQueue(t, func(q *queue) {
		q.add("a.clip", 100, time.Second)
		q.add("z.film", 768, time.Hour)
		for i := range rune(mostPassed + 1) {
			q.add(string('b'+i)+".clip", 100, time.Second)
			q.end(string('a'+i) + ".clip")
		}
		q.want("z.film")
	})
}

func TestEveryJobEndsAndMemoryIsNeverOverdrawn(t *testing.T) {
	for seed := range uint64(20) {
		synctest.Test(t, func(t *testing.T) {
			random, budget := rand.New(rand.NewPCG(seed, 1)), NewBudget(Cost{Memory: 768, Slots: 2})
			var used atomic.Int64
			var jobs sync.WaitGroup
			ctx, cancel := context.WithTimeout(t.Context(), 3*time.Hour)
			defer cancel()
			for range 20 {
				cost := Cost{Memory: 50 + random.Int64N(600), Slots: random.IntN(2), For: string('a' + random.Int32N(4))}
				cost.Time = time.Second << (random.IntN(8) * cost.Slots)
				time.Sleep(time.Duration(random.IntN(5000)) * time.Millisecond)
				jobs.Go(func() {
					for finished := false; !finished; {
						displaced := make(chan struct{})
						cost.Displace = func() { close(displaced) }
						release, err := budget.Acquire(ctx, cost, nil)
						if err != nil {
							t.Errorf("seed %d: %+v never ran", seed, cost)
							return
						}
						if now := used.Add(cost.Memory); now > 768 {
							t.Errorf("seed %d: %d in use", seed, now)
						}
						select {
						case <-time.After(cost.Time):
							finished = true
						case <-displaced:
						}
						used.Add(-cost.Memory)
						release()
					}
				})
			}
			jobs.Wait()
		})
	}
}
