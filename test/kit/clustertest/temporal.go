package clustertest

import (
	"bytes"
	"context"
	"io"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"

	"remora/test/kit/needs"
	"remora/test/kit/porttest"
)

// tuning suits the server to its one SQLite connection. With the usual 512 workers a
// queue, its own tasks crowd out heartbeats under load.
var tuning = []string{
	"history.visibilityProcessorSchedulerWorkerCount=1", "history.transferProcessorSchedulerWorkerCount=8", "history.timerProcessorSchedulerWorkerCount=2",
	"matching.numTaskqueueReadPartitions=1", "matching.numTaskqueueWritePartitions=1",
	"system.forceSearchAttributesCacheRefreshOnRead=false", "system.enableActivityEagerExecution=true",
}

// Temporal is a development server that keeps its data in Dir.
type Temporal struct {
	Address, Dir string
	Client       client.Client

	t   testing.TB
	cmd *exec.Cmd
	// running ends with the process.
	running context.Context
}

// StartTemporal starts a server that ends with the test.
func StartTemporal(t testing.TB) *Temporal {
	t.Helper()
	s := &Temporal{t: t, Address: "127.0.0.1:" + porttest.Reserve(t), Dir: t.TempDir()}
	t.Cleanup(s.Kill)
	s.Start()
	return s
}

func findTemporal(t testing.TB) string {
	home, _ := os.UserHomeDir()
	for _, name := range []string{"temporal", home + "/.cache/remora/temporal/bin/temporal", home + "/.temporalio/bin/temporal"} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	needs.Missing(t, "temporal")
	return ""
}

// Start starts a killed server again, and waits until it serves its namespace.
func (s *Temporal) Start() {
	s.t.Helper()
	// It draws its inner services' ports some time before it binds them, and may find one gone.
	for range 4 {
		var output bytes.Buffer
		s.launch(&output)
		if s.answers() {
			return
		}
		s.Kill()
		s.t.Logf("Temporal did not start:\n%s", &output)
	}
	s.t.FailNow()
}

func (s *Temporal) launch(output io.Writer) {
	host, port, _ := net.SplitHostPort(s.Address)
	s.cmd = exec.Command(findTemporal(s.t), "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--db-filename", filepath.Join(s.Dir, "temporal.db"), "--sqlite-pragma", "journal_mode=wal", "--sqlite-pragma", "synchronous=off")
	for _, setting := range tuning {
		s.cmd.Args = append(s.cmd.Args, "--dynamic-config-value", setting)
	}
	s.cmd.Env = []string{"HOME=" + s.Dir, "GOGC=400"}
	s.cmd.Stdout, s.cmd.Stderr = output, output
	if err := s.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	running, ended := context.WithCancel(context.Background())
	s.running = running
	go func(cmd *exec.Cmd) {
		_ = cmd.Wait()
		ended()
	}(s.cmd)
}

func (s *Temporal) answers() bool {
	ctx, cancel := context.WithTimeout(s.running, 45*time.Second)
	defer cancel()
	for ; ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		dialled, err := client.DialContext(ctx, client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		if err == nil {
			s.Client = dialled
			return true
		}
	}
	return false
}

// Kill ends the server as a crash would.
func (s *Temporal) Kill() {
	if s.cmd == nil {
		return
	}
	if s.Client != nil {
		s.Client.Close()
	}
	_ = s.cmd.Process.Kill()
	<-s.running.Done()
	s.cmd, s.Client = nil, nil
}

// PID is the running server's.
func (s *Temporal) PID() int { return s.cmd.Process.Pid }

// Describe returns how a workflow stands, or nil if there is none.
func (s *Temporal) Describe(id string) *workflowservice.DescribeWorkflowExecutionResponse {
	state, err := s.Client.DescribeWorkflow(context.Background(), id, "")
	if err != nil {
		return nil
	}
	return state.RawResponse
}

// Workflows lists the runs that match a visibility query, which trails the truth a little.
func (s *Temporal) Workflows(query string) (runs []*workflow.WorkflowExecutionInfo) {
	s.t.Helper()
	request := &workflowservice.ListWorkflowExecutionsRequest{Query: query}
	for {
		page, err := s.Client.ListWorkflow(context.Background(), request)
		if err != nil {
			s.t.Fatal(err)
		}
		runs, request.NextPageToken = append(runs, page.GetExecutions()...), page.GetNextPageToken()
		if len(request.NextPageToken) == 0 {
			return runs
		}
	}
}
