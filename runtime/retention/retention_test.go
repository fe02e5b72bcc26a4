package retention_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/transcript"
	"remora/runtime/engine"
	"remora/store"
	"remora/test/kit/rig"
)

func TestOnlyOldHistoryThatNoModelSeesExpires(t *testing.T) {
	for life, want := range map[time.Duration][2]string{
		100 * day: {"second,re: second,third,re: third", "third,re: third"},
		0:         {"first,re: first,second,re: second,third,re: third", "first,re: first,second,re: second,third,re: third"},
	} {
		synctest.Test(t, func(t *testing.T) {
			r := rig.New(t, func(c *engine.Engine) { c.Cleaner.HistoryLife = life })
			r.Say("first")
			r.Await("re: first")
			r.Records(func(tx *store.Tx) {
				for range 450 {
					store.History.Append(tx, "main", transcript.Message{Role: transcript.Assistant})
				}
			})
			r.Say("/new")
			r.Await("New conversation")
			skip(r, 60*day)
			r.Say("second")
			r.Await("re: second")
			r.Say("/new")
			r.Await("New conversation")
			r.Say("third")
			r.Await("re: third")
			// Nobody writes again, so tidying has to keep itself due.
			for _, kept := range want {
				skip(r, 60*day)
				r.Records(func(tx *store.Tx) {
					var texts []string
					for _, msg := range store.History.All(tx) {
						if text := msg.Text(); text != "" || life > 0 {
							texts = append(texts, text)
						}
					}
					if got := strings.Join(texts, ","); got != kept {
						t.Errorf("a life of %v leaves %q, want %q", life, got, kept)
					}
				})
			}
		})
	}
}

func TestLogsAreBoundedByNumberAndAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t, func(c *engine.Engine) { c.Cleaner.LogLife = 40 * day })
		r.Records(func(tx *store.Tx) {
			for range 5001 {
				store.Activity.Append(tx, "", store.ActivityEntry{At: time.Now()})
			}
			for range 101 {
				store.Refusals.Append(tx, "", store.Refusal{At: time.Now()})
			}
			store.Runs.Put(tx, "run", store.RunSummary{Ended: time.Now()})
			tx.TidyLater()
		})
		for _, want := range []string{"5000 100 1 false", "0 0 0 true"} {
			skip(r, 35*day)
			r.Records(func(tx *store.Tx) {
				got := fmt.Sprint(len(store.Activity.All(tx)), len(store.Refusals.All(tx)), len(store.Runs.All(tx)), tx.DueAt(store.KindTidy, "").IsZero())
				if got != want {
					t.Errorf("%s, want %s", got, want)
				}
			})
		}
	})
}
