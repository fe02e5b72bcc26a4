package mcp

import (
	"context"
	"errors"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

const (
	largestReply = 32 << 20
	// grace is how long a process has to exit at each step: its input closed, then a signal.
	grace = time.Second
)

// inherited are the only variables of the bot's that a process gets unasked.
var inherited = []string{"PATH", "HOME", "USER", "LANG", "TMPDIR"}

// connection is one session with a server, and the process behind it if there is one.
type connection struct {
	session *mcp.ClientSession
	process *exec.Cmd
	scratch string
	stderr  tail
	closing sync.Once

	// server.mu guards these.
	users int
	idle  *time.Timer
}

func dial(ctx context.Context, s ServerSettings) (*connection, error) {
	c := &connection{}
	transport, err := c.transport(s)
	if err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "remora", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
		// Older servers may exit, or stay silent, when asked anything before "initialize".
		options := &mcp.ClientSessionOptions{}
		if s.Command != "" {
			options.ProtocolVersion = "2025-11-25"
		}
		c.session, err = client.Connect(ctx, transport, options)
	}
	if err != nil {
		c.close()
	}
	return c, err
}

func (c *connection) transport(s ServerSettings) (_ mcp.Transport, err error) {
	if s.URL != "" {
		return &mcp.StreamableClientTransport{
			Endpoint: s.URL, HTTPClient: &http.Client{Transport: withHeaders(s.Headers)},
			DisableStandaloneSSE: true, MaxRetries: 2, MaxEventSize: largestReply,
		}, nil
	}
	cmd := exec.Command(s.Command, s.Args...)
	cmd.Dir = s.Dir
	if cmd.Dir == "" {
		// Many servers read the .env of the folder that they start in.
		c.scratch, err = os.MkdirTemp("", "remora-mcp")
		cmd.Dir = c.scratch
	}
	cmd.Env = []string{}
	for _, name := range inherited {
		if value, ok := os.LookupEnv(name); ok {
			cmd.Env = append(cmd.Env, name+"="+value)
		}
	}
	for name, value := range s.Env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	cmd.Stderr, cmd.WaitDelay = &c.stderr, grace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	c.process = cmd
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: grace, MaxLineLength: largestReply}, err
}

func (c *connection) close() {
	c.closing.Do(func() {
		if c.session != nil {
			_ = c.session.Close()
		}
		// A launcher such as npx leaves the server itself behind.
		if c.process != nil && c.process.Process != nil {
			_ = syscall.Kill(-c.process.Process.Pid, syscall.SIGKILL)
		}
		_ = os.RemoveAll(c.scratch)
	})
}

// lastOutput is the end of what the process printed, which tends to say why it died.
func (c *connection) lastOutput() string {
	c.stderr.mu.Lock()
	defer c.stderr.mu.Unlock()
	if text := strings.TrimSpace(c.stderr.text); text != "" {
		return "\nIt last printed: " + text
	}
	return ""
}

// isRejection reports whether the server itself turned a request down, which leaves the connection sound.
func isRejection(err error) bool {
	reply, ok := errors.AsType[*jsonrpc.Error](err)
	return ok && (reply.Code == jsonrpc.CodeInvalidParams || reply.Code == jsonrpc.CodeMethodNotFound || reply.Code == jsonrpc.CodeInternalError)
}

// tail keeps the last whole lines of a stream, since a key that was cut could not be hidden.
type tail struct {
	mu   sync.Mutex
	text string
}

func (t *tail) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text += string(p)
	for len(t.text) > 1200 {
		_, t.text, _ = strings.Cut(t.text, "\n")
	}
	return len(p), nil
}

// withHeaders is safe for keys because the SDK follows no redirect to another origin.
type withHeaders map[string]string

func (headers withHeaders) RoundTrip(r *http.Request) (*http.Response, error) {
	r = r.Clone(r.Context())
	for name, value := range headers {
		r.Header.Set(name, value)
	}
	reply, err := http.DefaultTransport.RoundTrip(r)
	if err == nil {
		reply.Body = http.MaxBytesReader(nil, reply.Body, largestReply)
	}
	return reply, err
}
