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

// link is one connection, and the process behind it if there is one.
type link struct {
	session *mcp.ClientSession
	process *exec.Cmd
	scratch string
	stderr  tail
	closing sync.Once

	// Server.mu guards these.
	users int
	idle  *time.Timer
}

func dial(ctx context.Context, s Settings) (*link, error) {
	l := &link{}
	transport, err := l.transport(s)
	if err == nil {
		client := mcp.NewClient(&mcp.Implementation{Name: "remora", Version: "1"}, &mcp.ClientOptions{Capabilities: &mcp.ClientCapabilities{}})
		// Older servers may exit, or stay silent, when asked anything before "initialize".
		options := &mcp.ClientSessionOptions{}
		if s.Command != "" {
			options.ProtocolVersion = "2025-11-25"
		}
		l.session, err = client.Connect(ctx, transport, options)
	}
	if err != nil {
		l.close()
	}
	return l, err
}

func (l *link) transport(s Settings) (_ mcp.Transport, err error) {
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
		l.scratch, err = os.MkdirTemp("", "remora-mcp")
		cmd.Dir = l.scratch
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
	cmd.Stderr, cmd.WaitDelay, cmd.SysProcAttr = &l.stderr, grace, &syscall.SysProcAttr{Setpgid: true}
	l.process = cmd
	return &mcp.CommandTransport{Command: cmd, TerminateDuration: grace, MaxLineLength: largestReply}, err
}

func (l *link) close() {
	l.closing.Do(func() {
		if l.session != nil {
			_ = l.session.Close()
		}
		// A launcher such as npx leaves the server itself behind.
		if l.process != nil && l.process.Process != nil {
			_ = syscall.Kill(-l.process.Process.Pid, syscall.SIGKILL)
		}
		_ = os.RemoveAll(l.scratch)
	})
}

// lastWords is the end of what the process printed, which tends to say why it died.
func (l *link) lastWords() string {
	l.stderr.mu.Lock()
	defer l.stderr.mu.Unlock()
	if text := strings.TrimSpace(l.stderr.text); text != "" {
		return "\nIt last printed: " + text
	}
	return ""
}

// refusal reports whether the server itself turned a request down, which leaves the connection sound.
func refusal(err error) bool {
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
	for t.text += string(p); len(t.text) > 1200; {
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
