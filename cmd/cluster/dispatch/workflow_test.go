package dispatch_test

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"go.temporal.io/api/enums/v1"

	"remora/cmd/cluster/dispatch"
	"remora/features/processes/procs"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/store/boltdb"
	"remora/test/kit/clustertest"
	"remora/tools"
	"remora/tools/data/kernel"
)

const canary = "canary-words"

// bench is a front end and a worker in this process, with handlers that the test supplies.
type bench struct {
	temporal *clustertest.Temporal
	// front tells Temporal of its wakes; mute does not.
	front, mute, worker *store.Store
}

func newBench(t *testing.T, handlers func(*bench) map[store.Kind]scheduler.Handler) *bench {
	db, err := boltdb.Open(filepath.Join(t.TempDir(), "db"))
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	b := &bench{temporal: clustertest.StartTemporal(t)}
	for _, s := range []**store.Store{&b.front, &b.mute, &b.worker} {
		*s, err = store.Open(t.Context(), db)
		must(t, err)
	}
	for role, records := range map[dispatch.Role]*store.Store{dispatch.Front: b.front, dispatch.Worker: b.worker} {
		node, err := dispatch.New(
			dispatch.Settings{Roles: []string{string(role)}, Address: b.temporal.Address, Namespace: "default", Slots: 2},
			dispatch.Parts{Store: records, Handlers: handlers(b), Catalog: tools.NewCatalog(), Processes: procs.NewTable(nil), Kernels: &kernel.Pool{}, Log: slog.New(slog.DiscardHandler)},
		)
		must(t, err)
		ended := make(chan error)
		go func() { ended <- node.Run(t.Context()) }()
		t.Cleanup(func() {
			if err := <-ended; err != nil {
				t.Error(err)
			}
			node.Close()
		})
	}
	return b
}

func wake(t *testing.T, s *store.Store, kind store.Kind, after time.Duration) {
	t.Helper()
	must(t, s.Update(t.Context(), "chat", func(tx *store.Tx) error {
		tx.Wake(kind, "key", time.Now().Add(after))
		return nil
	}))
}

func (b *bench) setDue(ctx context.Context, work store.Work, at time.Time) (time.Time, error) {
	return at, b.worker.Update(ctx, work.Chat, func(tx *store.Tx) error {
		tx.SetDue(work.Kind, work.Key, at)
		return nil
	})
}

// histories waits for a kind's workflow to end, and returns the events of all its runs as text.
func (b *bench) histories(t *testing.T, kind string) string {
	t.Helper()
	id, text := "remora/"+kind+"/chat/key", strings.Builder{}
	clustertest.Eventually(t, id+" to end", func() bool {
		return len(b.temporal.Workflows("ExecutionStatus='Completed' AND WorkflowId='"+id+"'")) > 0
	})
	for _, run := range b.temporal.Workflows("WorkflowId='" + id + "'") {
		events := b.temporal.Client.GetWorkflowHistory(t.Context(), id, run.GetExecution().GetRunId(), false, enums.HISTORY_EVENT_FILTER_TYPE_ALL_EVENT)
		for events.HasNext() {
			event, err := events.Next()
			must(t, err)
			text.WriteString(event.String() + "\n")
		}
	}
	return text.String()
}

// counts are the calls of each handler.
type counts struct{ failing, panicking, ticking, sleeping, survivals, waiting atomic.Int32 }

func (c *counts) handlers(b *bench) map[store.Kind]scheduler.Handler {
	// step is a handler that returns what fn does.
	step := func(fn func(context.Context) (time.Time, error)) scheduler.Handler {
		return func(ctx context.Context, work store.Work, _ <-chan struct{}) (time.Time, error) {
			next, err := fn(ctx)
			if err != nil {
				return next, err
			}
			return b.setDue(ctx, work, next)
		}
	}
	return map[store.Kind]scheduler.Handler{
		"lost": step(func(context.Context) (never time.Time, _ error) { return never, nil }),
		"failing": step(func(ctx context.Context) (never time.Time, _ error) {
			if scheduler.HostOf(ctx).Survived {
				c.survivals.Add(1)
			}
			if c.failing.Add(1) == 1 {
				return never, errors.New(canary)
			}
			return never, nil
		}),
		"panicking": step(func(context.Context) (never time.Time, _ error) {
			if c.panicking.Add(1) == 1 {
				panic(canary)
			}
			return never, nil
		}),
		"ticking": step(func(context.Context) (never time.Time, _ error) {
			if c.ticking.Add(1) < 3 {
				return time.Now().Add(time.Second), nil
			}
			return never, nil
		}),
		"sleeping": step(func(context.Context) (never time.Time, _ error) {
			if c.sleeping.Add(1) < 30 {
				return time.Now().Add(time.Hour), nil
			}
			return never, nil
		}),
		"nudged": func(ctx context.Context, work store.Work, nudge <-chan struct{}) (time.Time, error) {
			if c.waiting.Add(1) == 1 {
				<-nudge
			}
			return b.setDue(ctx, work, time.Time{})
		},
	}
}

func TestWorkflows(t *testing.T) {
	needServers(t)
	t.Parallel()
	var c counts
	b := newBench(t, c.handlers)
	wake(t, b.mute, "lost", 0)
	for _, kind := range []store.Kind{"failing", "panicking", "ticking", "nudged"} {
		wake(t, b.front, kind, 0)
	}

	t.Run("a wake reaches a busy handler in another node", func(t *testing.T) {
		clustertest.Eventually(t, "the handler", func() bool { return c.waiting.Load() > 0 })
		wake(t, b.front, "nudged", 0)
		if history := b.histories(t, "nudged"); !strings.Contains(history, `"nudge"`) {
			t.Errorf("no nudge went to the worker's own queue:\n%s", history)
		}
	})
	t.Run("a failure is retried, and its words stay out of the history", func(t *testing.T) {
		for _, kind := range []string{"failing", "panicking"} {
			if history := b.histories(t, kind); strings.Contains(history, canary) || !strings.Contains(history, "see the log of") {
				t.Errorf("the history is:\n%s", history)
			}
		}
		if c.survivals.Load() != 1 {
			t.Errorf("%d calls were told that the one before had not crashed", c.survivals.Load())
		}
	})
	t.Run("it sleeps on timers", func(t *testing.T) {
		if history := b.histories(t, "ticking"); c.ticking.Load() < 3 || !strings.Contains(history, "timer_fired") {
			t.Errorf("after %d calls the history is:\n%s", c.ticking.Load(), history)
		}
	})
	t.Run("a wake ends a sleep, and a long history is begun anew", func(t *testing.T) {
		for calls := c.sleeping.Load(); calls < 30; calls = c.sleeping.Load() {
			wake(t, b.front, "sleeping", 0)
			clustertest.Eventually(t, "a sleep", func() bool {
				state := b.temporal.Describe("remora/sleeping/chat/key")
				return c.sleeping.Load() > calls && len(state.GetPendingActivities()) == 0 && state.GetPendingWorkflowTask() == nil
			})
		}
		if history := b.histories(t, "sleeping"); !strings.Contains(history, "continued_as_new") {
			t.Error("the workflow never continued as new")
		}
	})
	t.Run("a wake without a signal is swept up", func(t *testing.T) {
		if history := b.histories(t, "lost"); !strings.Contains(history, "activity_task_completed") {
			t.Errorf("the history is:\n%s", history)
		}
	})
}
