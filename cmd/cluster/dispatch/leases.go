package dispatch

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"remora/features/processes/procs"
	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/locales"
	"remora/store"
)

const (
	// checkEvery is how often a holder must answer for an idle chat.
	checkEvery  = 8 * time.Second
	reviewEvery = 10 * time.Second
	// logsKept is how long a process that has ended still ties its chat to the worker with its output.
	logsKept = 15 * time.Minute
)

// KindLease is the work of checking that a chat's WorkerLease still has its worker. It has no key.
const KindLease store.Kind = "holding"

// WorkerLease is what a chat keeps in the memory of one of a cluster's workers.
type WorkerLease struct {
	Worker string `json:"worker,omitempty"`
	// At is where its loss is told.
	At        chat.Address `json:"at,omitzero"`
	Kernel    bool         `json:"kernel,omitempty"`
	Processes []string     `json:"processes,omitempty"`
}

// Lease is zero unless a worker holds something of the chat's.
var Lease = store.NewSingle("held", store.Rules[WorkerLease]{Forget: store.Kept})

// leases are the chats whose kernels and processes this worker may hold.
type leases struct {
	mu sync.Mutex
	// users counts the running calls that may start something.
	users map[chat.ID]int
}

func (l *leases) use(id chat.ID, change int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.users[id] += change
}

func (l *leases) used(id chat.ID) bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.users[id] > 0
}

func (l *leases) drop(id chat.ID) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.users[id] == 0 {
		delete(l.users, id)
	}
}

func (l *leases) chats() []chat.ID {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Collect(maps.Keys(l.users))
}

// claim makes this worker the chat's holder unless it has one, and returns the record.
func (n *Node) claim(ctx context.Context, id chat.ID, name chat.ConversationID) (held WorkerLease, err error) {
	err = n.Store.Write(ctx, id, func(tx *store.Tx) {
		held = Lease.Get(tx)
		if held.Worker == "" {
			conv, _ := store.Conversations.Get(tx, name)
			held = WorkerLease{Worker: n.name, At: conv.At}
			Lease.Put(tx, held)
			tx.Wake(KindLease, "", time.Now().Add(checkEvery))
		}
	})
	return held, err
}

// review brings a chat's record in line with what runs here. If the record is no longer
// this worker's, the chat has been told of a loss, so what still runs is ended.
func (n *Node) review(id chat.ID) {
	ctx, cancel := context.WithTimeout(n.working, takeover)
	defer cancel()
	var ours, keeps bool
	err := n.Store.Write(ctx, id, func(tx *store.Tx) {
		held := Lease.Get(tx)
		keeps = n.leases.used(id)
		ours = held.Worker == n.name
		if !ours {
			return
		}
		held.Kernel, held.Processes = n.Kernels.Running(id), nil
		keeps = keeps || held.Kernel
		for _, p := range n.Processes.List(id) {
			info := p.Info()
			if info.Status == procs.Running {
				held.Processes = append(held.Processes, info.Name)
			}
			keeps = keeps || time.Since(info.Started) < time.Duration(info.Uptime)*time.Second+logsKept
		}
		if !keeps {
			held = WorkerLease{}
		}
		Lease.Put(tx, held)
	})
	if err != nil || keeps {
		return
	}
	n.leases.drop(id)
	if !ours {
		// A process's own goroutine may be the caller.
		go func() {
			n.Processes.Forget(id)
			n.Kernels.Stop(id)
		}()
	}
}

// watchLeases notices kernels that end by themselves. At shutdown it reports what is about to be lost.
func (n *Node) watchLeases(ctx context.Context) error {
	for ctxio.Sleep(ctx, reviewEvery) {
		for _, id := range n.leases.chats() {
			n.review(id)
		}
	}
	for _, id := range n.leases.chats() {
		if err := n.reportLoss(n.working, id, n.name); err != nil {
			n.Log.Warn("a chat was not told that its processes end", "chat", id, "error", err)
		}
	}
	return nil
}

// reportLoss ends a worker's lease on a chat, and tells the chat what was running there.
func (n *Node) reportLoss(ctx context.Context, id chat.ID, worker string) error {
	return n.Store.Write(ctx, id, func(tx *store.Tx) {
		held := Lease.Get(tx)
		if held.Worker != worker {
			return
		}
		Lease.Put(tx, WorkerLease{})
		if held.At.Platform == "" {
			return
		}
		tell := func(notice locales.Text) {
			tx.Send(held.At, chat.Outgoing{Text: notice.Markdown(store.Settings.Get(tx).Language)})
		}
		for _, name := range held.Processes {
			tell(locales.New("cluster.process_lost").Code("Name", name))
		}
		if held.Kernel {
			tell(locales.New("cluster.kernel_lost"))
		}
	})
}

// checkLease is the handler of KindLease. That it is called at all is the
// check, since its work is placed on the holder.
func (n *Node) checkLease(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	err = n.Store.Write(ctx, work.Chat, func(tx *store.Tx) {
		if Lease.Get(tx).Worker != "" {
			next = time.Now().Add(checkEvery)
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}
