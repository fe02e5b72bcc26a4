package telegram

import (
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
)

// busiest returns the most of the sorted times that fall within any one span.
func busiest(times []time.Time, span time.Duration) (most int) {
	for first, last := 0, 0; last < len(times); last++ {
		for times[last].Sub(times[first]) >= span {
			first++
		}
		most = max(most, last-first+1)
	}
	return most
}

func TestBulkReachesTheRateYetGivesWayToReplies(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, start := newPacer(true, nil), time.Now()
		times := make([]time.Time, 1020)
		var all sync.WaitGroup
		for i := range times {
			all.Go(func() {
				live := i >= 1000
				if live {
					time.Sleep(time.Duration(i-999) * 1234 * time.Millisecond)
				}
				asked := time.Now()
				err := p.admit(t.Context(), strconv.Itoa(i), chat.Outgoing{Bulk: !live})
				times[i] = time.Now()
				if err != nil || live && time.Since(asked) > 150*time.Millisecond {
					t.Errorf("message %d waited %v: %v", i, time.Since(asked), err)
				}
			})
		}
		all.Wait()
		slices.SortFunc(times, time.Time.Compare)
		if took, most := time.Since(start), busiest(times, time.Second); took > 35*time.Second || most != 30 {
			t.Errorf("took %v, with up to %d a second", took, most)
		}
	})
}

func TestSpareMessagesLeaveRoomForAFileAndItsReply(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for id, perMinute := range map[string]int{"1": 63, "-1": 20} {
			p := newPacer(true, nil)
			var times []time.Time
			for tick := range 1800 {
				if p.admit(t.Context(), id, chat.Outgoing{Spare: true}) == nil {
					times = append(times, time.Now())
				}
				for i := 0; i < 2 && tick%200 == 0; i++ {
					times = append(times, time.Now())
					if err := p.admit(t.Context(), id, chat.Outgoing{}); err != nil || time.Since(times[len(times)-1]) > 0 {
						t.Fatalf("a reply in chat %s was held back: %v", id, err)
					}
				}
				time.Sleep(100 * time.Millisecond)
			}
			if most := busiest(times, time.Minute); most > perMinute || most < perMinute*3/4 {
				t.Errorf("chat %s got up to %d a minute", id, most)
			}
		}
	})
}

func TestFloodControlHoldsAChatEvenWithoutPacing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := newPacer(false, nil)
		open := func(id string, msg chat.Outgoing) bool { return p.admit(t.Context(), id, msg) == nil }
		reply, spare := chat.Outgoing{}, chat.Outgoing{Spare: true}
		p.hold(t.Context(), "1", reply, 5*time.Second)
		p.hold(t.Context(), "2", spare, 5*time.Second)
		if open("1", reply) || open("1", spare) || p.allowPreview(t.Context(), "1") || open("2", spare) || !open("2", reply) {
			t.Error("the wrong messages were held")
		}
		time.Sleep(5 * time.Second)
		if !open("1", reply) || !open("2", spare) {
			t.Error("the hold did not end")
		}
	})
}
