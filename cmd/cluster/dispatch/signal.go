package dispatch

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"go.temporal.io/sdk/client"

	"remora/store"
)

const (
	mostSignals = 4 // in flight
	signalTime  = 10 * time.Second
)

// signals are the wakes that are stored and not yet told to Temporal.
type signals struct {
	mu      sync.Mutex
	pending map[store.Work]time.Time
	slots   chan struct{}
	unsent  atomic.Int64
}

// wake follows each committed Tx.Wake. It does not block: the wake is stored, so an
// event can be acknowledged whether or not Temporal is there.
func (n *Node) wake(wake store.Wake) {
	// Tidying is in no hurry, so the sweep starts it when it is due.
	if wake.Kind != store.KindTidy && !n.jobs.nudge(wake.Work) {
		n.signal(wake)
	}
}

func (n *Node) signal(wake store.Wake) {
	s := &n.signals
	s.mu.Lock()
	defer s.mu.Unlock()
	at, queued := s.pending[wake.Work]
	if !queued || wake.At.Before(at) {
		s.pending[wake.Work] = wake.At
	}
	if queued {
		return
	}
	s.unsent.Add(1)
	go func() {
		defer s.unsent.Add(-1)
		s.slots <- struct{}{}
		defer func() { <-s.slots }()
		if err := n.send(context.Background(), s.take(wake.Work)); err != nil {
			n.Log.Warn("Temporal was not told of work, which the sweep will find", "chat", wake.Chat, "kind", wake.Kind, "error", err)
		}
	}()
}

func (s *signals) take(work store.Work) store.Wake {
	s.mu.Lock()
	defer s.mu.Unlock()
	defer delete(s.pending, work)
	return store.Wake{Work: work, At: s.pending[work]}
}

func (n *Node) send(ctx context.Context, wake store.Wake) error {
	ctx, cancel := context.WithTimeout(ctx, signalTime)
	defer cancel()
	options := client.StartWorkflowOptions{TaskQueue: choresQueue, WorkflowTaskTimeout: takeover}
	_, err := n.temporal.SignalWithStartWorkflow(ctx, workflowID(wake.Work), wakeSignal, max(time.Until(wake.At), 0),
		options, workWorkflow, workState{Order: handleInput{Work: wake.Work}})
	return err
}
