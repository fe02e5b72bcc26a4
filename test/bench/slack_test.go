package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/slacktest"
)

// BenchmarkSlackAcks times acknowledgements while 200 runs each call a tool about
// once a second. Half of the messages steer those runs, and half start new threads.
func BenchmarkSlackAcks(b *testing.B) {
	const busy, messages, gap = 200, 1000, 10 * time.Millisecond
	var steps atomic.Int64
	slack := slacktest.New(b)
	models := modeltest.New(b, func(req modeltest.Request) modeltest.Reply {
		if !strings.Contains(req.Messages[0].Text(), "keep working") {
			return modeltest.Echo(req)
		}
		// Each call differs, or the runs would be stopped as loops.
		step := steps.Add(1)
		reply := modeltest.Call("think", fmt.Sprintf(`{"thought":"%d"}`, step))
		reply.Delay = 500*time.Millisecond + time.Duration(step*37%1000)*time.Millisecond
		return reply
	})
	bot := process.New(b, slices.Concat(slack.Env(), models.Env(), []string{modeltest.Cheap(b), "REMORA_OWNERS=slack:U0", "REMORA_MEMBERS=" + slackMembers(busy), "REMORA_MAX_STEPS=1000"})...).Start()
	slack.AwaitAcks()
	people, threads := make([]*slacktest.User, busy), make([]*slacktest.User, busy)
	for i := range people {
		people[i] = slack.User(fmt.Sprint("U", i), "Ana").In(fmt.Sprint("C", i%50), "general")
		threads[i] = people[i].Under(people[i].Say(slacktest.Mention + " keep working"))
	}
	for _, thread := range threads {
		thread.AwaitButton("Stop")
	}

	before, cpuBefore, start := steps.Load(), cpuTime(b, bot), time.Now()
	sent := make([]*slacktest.Delivery, messages)
	for i := range sent {
		time.Sleep(time.Until(start.Add(time.Duration(i) * gap)))
		if who := i / 2 % busy; i%2 == 0 {
			sent[i] = threads[who].Say("and this too").Event
		} else {
			sent[i] = people[who].Say(slacktest.Mention + " a quick question").Event
		}
	}
	stepRate := float64(steps.Load()-before) / time.Since(start).Seconds()
	report(b, (cpuTime(b, bot)-cpuBefore)/1000/time.Since(start).Seconds(), "cores-used")
	acks := make([]time.Duration, messages)
	for i, delivery := range sent {
		_, acks[i] = delivery.Wait()
	}
	// Runs that had stalled would make the acknowledgements look good.
	atLeast(b, stepRate, busy/2, "busy-steps/s")
	report(b, percentile(acks, 50), "ms/ack-p50")
	atMost(b, percentile(acks, 99), 100, "ms/ack-p99")
}

func slackMembers(n int) string {
	ids := make([]string, n)
	for i := range ids {
		ids[i] = fmt.Sprint("slack:U", i)
	}
	return strings.Join(ids, ",")
}
