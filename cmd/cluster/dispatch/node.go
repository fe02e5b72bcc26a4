// Package dispatch has Temporal call the handlers of due work, across any number of
// processes. The store stays the only record of what is to be done: Temporal is told
// ids and times alone, and all that it knows can be rebuilt from the store's index.
package dispatch

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/worker"
	"go.temporal.io/sdk/workflow"
	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
	"remora/tools/data/kernel"
)

const (
	// mostChores bounds a worker's sends, downloads and the like, which take no slot.
	mostChores = 512
	pollers    = 4
	// stopGrace lets handlers save their place once the drain is over.
	stopGrace = 5 * time.Second
)

// Parts are what a Node works with.
type Parts struct {
	Store     *store.Store
	Handlers  map[store.Kind]scheduler.Handler
	Catalog   *tools.Catalog
	Processes *procs.Table
	Kernels   *kernel.Pool
	Log       *slog.Logger
}

// Node is one process of a cluster.
type Node struct {
	Parts
	settings Settings
	// name is unique to this start of this process.
	name     string
	temporal client.Client
	// lastOutage is when Temporal was last found unreachable, in Unix nanoseconds.
	lastOutage atomic.Int64

	// working is the handlers' context, which outlives the order to shut down by the drain.
	working  context.Context
	halt     context.CancelFunc
	draining atomic.Bool
	slots    *semaphore.Weighted

	jobs    jobs
	signals signals
	leases  leases
}

// New returns a node that hears of the store's wakes. It does not use the network yet.
func New(settings Settings, parts Parts) (*Node, error) {
	host, _ := os.Hostname()
	n := &Node{Parts: parts, settings: settings, name: host + "-" + chat.NewToken()[:8], slots: semaphore.NewWeighted(int64(settings.Slots))}
	n.working, n.halt = context.WithCancel(context.Background())
	var err error
	if n.temporal, err = dial(settings, n.name, parts.Log, n.intercept); err != nil {
		return nil, err
	}
	n.jobs.running = map[store.Work]*job{}
	n.signals.pending = map[store.Work]time.Time{}
	n.signals.slots = make(chan struct{}, mostSignals)
	n.leases.users = map[chat.ID]int{}
	n.Handlers[KindLease] = n.checkLease
	n.Processes.Watch(func(_ *procs.Proc, info procs.Info) { n.review(info.Chat) })
	n.Store.OnWake(n.wake)
	return n, nil
}

// intercept notes outages, and shortens polls. A frozen worker's open polls each swallow
// a task for a whole takeover, so they must be over before its own work is offered again.
func (n *Node) intercept(ctx context.Context, method string, req, reply any, conn *grpc.ClientConn, call grpc.UnaryInvoker, options ...grpc.CallOption) error {
	if strings.HasSuffix(method, "/PollActivityTaskQueue") || strings.HasSuffix(method, "/PollWorkflowTaskQueue") {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, takeover)
		defer cancel()
	}
	err := call(ctx, method, req, reply, conn, options...)
	if status.Code(err) == codes.Unavailable {
		n.lastOutage.Store(time.Now().UnixNano())
	}
	return err
}

// Receives implements engine.Node.
func (n *Node) Receives() bool { return n.settings.Has(Front) }

// Check reports whether Temporal answers.
func (n *Node) Check(ctx context.Context) error {
	_, err := n.temporal.CheckHealth(ctx, nil)
	return err
}

// Run works in the node's roles until ctx ends, and then drains.
func (n *Node) Run(ctx context.Context) error {
	group, ctx := errgroup.WithContext(ctx)
	context.AfterFunc(ctx, func() {
		n.draining.Store(true)
		n.Log.Info("draining", "limit", n.settings.drain())
		time.AfterFunc(n.settings.drain(), n.halt)
	})
	var shared sync.WaitGroup
	serve := func(queue string, slots int) {
		shared.Add(1)
		group.Go(func() error {
			defer shared.Done()
			return n.serve(ctx, queue, worker.Options{
				MaxConcurrentActivityExecutionSize: slots, DisableWorkflowWorker: queue != choresQueue,
				MaxConcurrentActivityTaskPollers: pollers, MaxConcurrentWorkflowTaskPollers: pollers,
			}, n.register)
		})
	}
	if n.settings.Has(Worker) {
		serve(choresQueue, mostChores)
		serve(runsQueue, n.settings.Slots)
		group.Go(func() error { return n.Alone(ctx, "sweep", n.sweep) })
		group.Go(func() error { return n.watchLeases(ctx) })
	}
	if n.settings.Has(Media) {
		serve(mediaQueue, n.settings.MediaSlots)
	}
	if n.settings.Has(Worker) || n.settings.Has(Media) {
		// The node's own queue closes last, so that a stop still reaches a run that is draining.
		last, closeOwn := context.WithCancel(context.WithoutCancel(ctx))
		go func() {
			shared.Wait()
			closeOwn()
		}()
		group.Go(func() error {
			return n.serve(last, ownQueue(n.name), worker.Options{DisableWorkflowWorker: true}, n.register)
		})
	}
	<-ctx.Done()
	return group.Wait()
}

func (n *Node) register(w worker.Worker, workflows bool) {
	if workflows {
		w.RegisterWorkflowWithOptions(workLoop, workflow.RegisterOptions{Name: workWorkflow})
	}
	w.RegisterActivityWithOptions(n.handle, activity.RegisterOptions{Name: handleActivity})
	w.RegisterActivityWithOptions(n.locate, activity.RegisterOptions{Name: locateActivity})
	w.RegisterActivityWithOptions(n.nudge, activity.RegisterOptions{Name: nudgeActivity})
}

// serve takes a queue's tasks until ctx ends. It waits for a Temporal that is not up yet.
func (n *Node) serve(ctx context.Context, queue string, options worker.Options, register func(w worker.Worker, workflows bool)) error {
	fatal := make(chan error, 1)
	options.OnFatalError = func(err error) { fatal <- err }
	options.WorkerStopTimeout = n.settings.drain() + stopGrace
	options.StickyScheduleToStartTimeout = stickyWait
	// The SDK takes a workflow that is starved of CPU for one that is stuck.
	options.DeadlockDetectionTimeout = time.Minute
	for {
		w := worker.New(n.temporal, queue, options)
		register(w, !options.DisableWorkflowWorker)
		err := w.Start()
		if err == nil {
			select {
			case <-ctx.Done():
			case err = <-fatal:
			}
			w.Stop()
			return err
		}
		if _, missing := errors.AsType[*serviceerror.NamespaceNotFound](err); missing {
			return fmt.Errorf("TEMPORAL_NAMESPACE: %q does not exist; make it with `temporal operator namespace create`", n.settings.Namespace)
		}
		n.Log.Warn("Temporal was not reached and will be tried again", "address", n.settings.Address, "queue", queue, "error", err)
		if !ctxio.Sleep(ctx, time.Second) {
			return nil
		}
	}
}

// Close sends the signals that are still unsent, as far as it can in a moment. The sweep finds the rest.
func (n *Node) Close() {
	n.halt()
	for end := time.Now().Add(stopGrace); n.signals.unsent.Load() > 0 && time.Now().Before(end); {
		time.Sleep(10 * time.Millisecond)
	}
	n.temporal.Close()
}
