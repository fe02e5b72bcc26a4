package bench

import (
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"remora/test/kit/clustertest"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

// fleet is a cluster with one front end, and people who write to it.
type fleet struct {
	*clustertest.Cluster
	models *modeltest.Server
	people []*telegramtest.User
	nodes  []*process.Bot
	rounds int
}

func newFleet(b *testing.B, people int, script modeltest.Script, env ...string) *fleet {
	telegram := telegramtest.New(b)
	f := &fleet{models: modeltest.New(b, script)}
	var owners []string
	for id := range int64(people) {
		f.people, owners = append(f.people, telegram.User(id+1, "Ana")), append(owners, fmt.Sprint("telegram:", id+1))
	}
	f.Cluster = clustertest.New(b, slices.Concat(telegram.Env(), f.models.Env(), env, []string{modeltest.Cheap(b), "TELEGRAM_WEBHOOK=on", "REMORA_OWNERS=" + strings.Join(owners, ",")})...)
	f.Balance(f.add("front"))
	return f
}

func (f *fleet) add(roles string) *process.Bot {
	f.nodes = append(f.nodes, f.Node(roles).Start())
	return f.nodes[len(f.nodes)-1]
}

// round has some people each say something at once, and returns the turns a second.
func (f *fleet) round(people int, text string) float64 {
	f.rounds++
	mark, began := fmt.Sprintf("(round %d)", f.rounds), time.Now()
	for _, person := range f.people[:people] {
		person.Say(text + " " + mark)
	}
	for _, person := range f.people[:people] {
		person.Await(mark)
	}
	return float64(people) / time.Since(began).Seconds()
}

// BenchmarkClusterScaling gives each worker four times as many turns as it has slots.
func BenchmarkClusterScaling(b *testing.B) {
	const slots, waves = 4, 4
	f := newFleet(b, 3*slots*waves, nil, fmt.Sprint("REMORA_SLOTS=", slots))
	f.add("worker")
	f.round(len(f.people), "hello")
	f.models.SetDelay(4 * time.Second)
	one := f.round(slots*waves, "hi")
	f.add("worker")
	f.add("worker")
	three := f.round(3*slots*waves, "hi")
	report(b, one, "turns/s-one-worker")
	report(b, three, "turns/s-three-workers")
	atLeast(b, three/one, 2.5, "times")
}

// BenchmarkClusterTakeover times a stop or a fault in the middle of a model call, until the person has the answer.
func BenchmarkClusterTakeover(b *testing.B) {
	var stall atomic.Bool
	f := newFleet(b, 1, func(req modeltest.Request) modeltest.Reply {
		if stall.Swap(false) {
			return modeltest.Reply{Stall: true}
		}
		return modeltest.Echo(req)
	})
	busy := f.add("worker")
	occupy := func(text string) {
		stall.Store(true)
		f.people[0].Say(text)
		clustertest.Eventually(b, "the model", func() bool { return !stall.Load() })
	}
	occupy("think hard")
	report(b, timed(1, func() {
		f.people[0].Say("/stop")
		f.people[0].Await("Stopped.")
	})[0].Seconds(), "s-to-stop")
	for _, fault := range []string{"kill", "freeze"} {
		occupy(fault)
		spare := f.add("worker")
		began := time.Now()
		if fault == "kill" {
			busy.Kill()
		} else {
			clustertest.Freeze(busy)
		}
		f.people[0].Await("re: " + fault)
		atMost(b, time.Since(began).Seconds(), 15, "s-after-a-"+fault)
		busy = spare
	}
}

// BenchmarkClusterTurnCosts measures what the capacity plan rests on, with pacing as it is shipped.
func BenchmarkClusterTurnCosts(b *testing.B) {
	const people, rounds = 40, 2
	f := newFleet(b, people, func(req modeltest.Request) (reply modeltest.Reply) {
		reply = modeltest.Say(strings.Repeat("A sentence of an answer. ", 16) + req.Asked())
		if req.Step() == 0 && strings.Contains(req.Asked(), "note") {
			reply = modeltest.Call("write_file", fmt.Sprintf(`{"path":"note%d.txt","content":"milk"}`, len(req.Messages)))
		}
		reply.Delay = 2 * time.Second
		return reply
	}, "REMORA_PACING=on")
	f.add("worker")
	f.round(people, "hello")
	for _, kind := range []string{"plain", "note"} {
		before := f.costs(b)
		for range rounds {
			f.round(people, "a "+kind+" request of about the length that people write")
		}
		for i, after := range f.costs(b) {
			report(b, (after.value-before[i].value)/(people*rounds), after.unit+"/"+map[string]string{"plain": "turn", "note": "tool-turn"}[kind])
		}
	}
	report(b, f.nodes[1].Memory("VmHWM"), "MiB-worker")
}

type cost struct {
	unit  string
	value float64
}

// costs returns running totals, once the cluster is idle.
func (f *fleet) costs(b *testing.B) []cost {
	clustertest.Eventually(b, "the workflows to end", func() bool {
		return len(f.Temporal.Workflows("ExecutionStatus='Running' AND WorkflowType='work'")) == 0
	})
	db, err := pgx.Connect(b.Context(), f.Postgres.URL)
	if err != nil {
		b.Fatal(err)
	}
	defer db.Close(b.Context())
	ask := func(query string) (value float64) {
		if err := db.QueryRow(b.Context(), "SELECT ("+query+")::float8").Scan(&value); err != nil {
			b.Fatal(err)
		}
		return value
	}
	// A connection hands in its counts when it ends, and its CPU time to its parent.
	ask(`SELECT count(pg_terminate_backend(pid, 60000)) FROM pg_stat_activity WHERE application_name LIKE 'remora-%'`)
	server := int(procStat(b, int(ask("pg_backend_pid()")))[parentField])
	costs := []cost{
		{"bot-cpu-ms", cpuMillis(b, f.nodes[0].PID()) + cpuMillis(b, f.nodes[1].PID())},
		{"postgres-cpu-ms", cpuMillis(b, server)},
		{"temporal-cpu-ms", cpuMillis(b, f.Temporal.PID())},
		{"transactions", ask("SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database")},
		{"writing-transactions", ask("pg_current_xact_id()::text")},
		{"wal-bytes", ask("pg_current_wal_lsn() - '0/0'")},
		{"record-bytes", ask("SELECT sum(pg_column_size(r.*)) FROM remora_records r")},
	}
	var runs, events, size float64
	for _, run := range f.Temporal.Workflows("ExecutionStatus!='Running'") {
		runs, events, size = runs+1, events+float64(run.GetHistoryLength()), size+float64(run.GetHistorySizeBytes())
	}
	return append(costs, cost{"workflows", runs}, cost{"history-events", events}, cost{"history-bytes", size})
}
