package clustertest

import (
	"context"
	"log/slog"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"go.temporal.io/api/workflow/v1"
	"go.temporal.io/api/workflowservice/v1"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/log"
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
}

// StartTemporal starts a server that ends with the test.
func StartTemporal(t testing.TB) *Temporal {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	s := &Temporal{t: t, Address: listener.Addr().String(), Dir: t.TempDir()}
	_ = listener.Close()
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
	t.Fatal("temporal is not installed; `scripts/install test` installs it, or says how to")
	return ""
}

// Start starts a killed server again, and waits until it serves its namespace.
func (s *Temporal) Start() {
	s.t.Helper()
	host, port, _ := net.SplitHostPort(s.Address)
	s.cmd = exec.Command(findTemporal(s.t), "server", "start-dev", "--headless", "--ip", host, "--port", port,
		"--db-filename", filepath.Join(s.Dir, "temporal.db"), "--sqlite-pragma", "journal_mode=wal", "--sqlite-pragma", "synchronous=off")
	for _, setting := range tuning {
		s.cmd.Args = append(s.cmd.Args, "--dynamic-config-value", setting)
	}
	s.cmd.Env = []string{"HOME=" + s.Dir, "GOGC=400"}
	if err := s.cmd.Start(); err != nil {
		s.t.Fatal(err)
	}
	Eventually(s.t, "Temporal to answer", func() bool {
		var err error
		s.Client, err = client.DialContext(s.t.Context(), client.Options{HostPort: s.Address, Logger: log.NewStructuredLogger(slog.New(slog.DiscardHandler))})
		return err == nil
	})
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
	_ = s.cmd.Wait()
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
		if runs, request.NextPageToken = append(runs, page.GetExecutions()...), page.GetNextPageToken(); len(request.NextPageToken) == 0 {
			return runs
		}
	}
}
