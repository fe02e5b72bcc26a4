package sandbox

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// yielding is the niceness at which a job gets a tenth of a contested core.
	yielding   = 10
	shareEvery = 500 * time.Millisecond
	// clockTick is the unit of the times in /proc.
	clockTick = 10 * time.Millisecond
)

// Share says how a command that keeps cores busy shares them.
type Share struct {
	// YieldAfter is how long it runs before it gives way to all other work.
	YieldAfter time.Duration
	// Cores is how many it could use alone.
	Cores int
}

// RunShared is Run for a command that gives way to others. Its Timeout counts the
// time that it would have taken alone, so that being slowed does not end it.
func (s *Sandbox) RunShared(ctx context.Context, c Command, share Share) (exit int, err error) {
	limit := c.Timeout
	c.Timeout = 0
	p, err := s.Start(ctx, c)
	if err != nil {
		return 0, err
	}
	tick := time.NewTicker(shareEvery)
	defer tick.Stop()
	var worked, spent time.Duration
	for began := time.Now(); ; {
		select {
		case <-p.done:
			return p.Wait()
		case <-tick.C:
		}
		members := p.tree.members()
		if time.Since(began) >= share.YieldAfter {
			yield(members)
		}
		before := worked
		// Time in which it did nothing counts in full, so that one which hangs still ends.
		worked = processorTime(members)
		if worked > before {
			spent += (worked - before) / time.Duration(share.Cores)
		} else {
			spent += shareEvery
		}
		if limit > 0 && spent > limit {
			p.cancel(ErrTimeout)
		}
	}
}

// yield lowers the priority of processes. What fails is tried again at the next look.
func yield(pids []int) {
	own, _ := unix.Getsid(0)
	for _, pid := range pids {
		for _, name := range names(fmt.Sprintf("/proc/%d/task", pid)) {
			if thread, err := strconv.Atoi(name); err == nil {
				_ = unix.Setpriority(unix.PRIO_PROCESS, thread, yielding)
			}
		}
		// Outside a container, Linux shares the cores among sessions first.
		if session, err := unix.Getsid(pid); err == nil && session != own {
			_ = os.WriteFile(fmt.Sprintf("/proc/%d/autogroup", pid), []byte(strconv.Itoa(yielding)), 0)
		}
	}
}

func processorTime(pids []int) (total time.Duration) {
	for _, pid := range pids {
		u, _ := usageOf(pid)
		total += u.worked
	}
	return total
}
