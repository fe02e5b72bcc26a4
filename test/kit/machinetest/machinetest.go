// Package machinetest holds strict stand-ins for E2B and Daytona, written from their API
// specifications. A sandbox is a temporary folder in which commands really run, unconfined.
package machinetest

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Key is the only one that the stand-ins accept.
const Key = "e2b_5f0c1d9a7be34c68a1d2"

// The images that both stand-ins know, besides the service's default.
const (
	Custom  = "custom"
	NoShell = "no-shell"
)

// Server is one account at one service.
type Server struct {
	// URL is the API's. SandboxURL, on another port, reaches the sandboxes' daemons.
	URL, SandboxURL string

	t  testing.TB
	mu sync.Mutex
	// boxes keeps deleted sandboxes too.
	boxes     []*box
	skew      time.Duration
	intercept func(w http.ResponseWriter, r *http.Request, serve http.Handler)
}

// Box describes a sandbox.
type Box struct {
	ID, Image, State, Home string
}

type box struct {
	Box
	name, token, desired, reason string
	labels                       map[string]string
	// expires is when the service acts on its own, making its state atExpiry.
	expires  time.Time
	atExpiry string
	autoStop int
	running  int
}

const deleted = "destroyed"

func start(t testing.TB, s *Server, api, daemons http.Handler) {
	s.t = t
	serve := func(handler http.Handler) string {
		server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			s.mu.Lock()
			intercept := s.intercept
			s.mu.Unlock()
			if intercept != nil {
				intercept(w, r, handler)
			} else {
				handler.ServeHTTP(w, r)
			}
		}))
		t.Cleanup(server.Close)
		return server.URL
	}
	t.TempDir() // The folders must outlive the servers, whose commands use them.
	s.URL, s.SandboxURL = serve(api), serve(daemons)
}

// Intercept puts fn in front of every request, until it is called with nil.
func (s *Server) Intercept(fn func(w http.ResponseWriter, r *http.Request, serve http.Handler)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.intercept = fn
}

// Advance moves the service's clock.
func (s *Server) Advance(d time.Duration) {
	defer s.lock()()
	s.skew += d
}

func (s *Server) now() time.Time { return time.Now().Add(s.skew) }

// lock also does what has come due, and returns the unlock.
func (s *Server) lock() func() {
	s.mu.Lock()
	for _, b := range s.boxes {
		if b.State != deleted && !b.expires.IsZero() && s.now().After(b.expires) {
			b.State, b.desired, b.expires = b.atExpiry, b.atExpiry, time.Time{}
		}
	}
	return s.mu.Unlock
}

// Boxes lists every sandbox ever created, oldest first.
func (s *Server) Boxes() (all []Box) {
	defer s.lock()()
	for _, b := range s.boxes {
		all = append(all, b.Box)
	}
	return all
}

// Await returns once the sandboxes ever created are in these states.
func (s *Server) Await(states ...string) {
	s.t.Helper()
	for end := time.Now().Add(20 * time.Second); ; time.Sleep(10 * time.Millisecond) {
		if slices.EqualFunc(s.Boxes(), states, func(b Box, state string) bool { return b.State == state }) {
			return
		} else if time.Now().After(end) {
			s.t.Fatalf("the sandboxes are %v, not %v", s.Boxes(), states)
		}
	}
}

// Become puts the newest sandbox in a state, as the service or its dashboard might.
func (s *Server) Become(state, reason string) {
	defer s.lock()()
	b := s.boxes[len(s.boxes)-1]
	b.State, b.reason, b.expires = state, reason, time.Time{}
	if state != "error" {
		b.desired = state
	}
}

func (s *Server) add(image string, labels map[string]string) *box {
	b := &box{Box: Box{ID: fmt.Sprintf("box%d", len(s.boxes)+1), Image: image, Home: filepath.Join(s.t.TempDir(), "home")}, labels: labels}
	if err := os.Mkdir(b.Home, 0o755); err != nil {
		s.t.Error(err)
	}
	s.boxes = append(s.boxes, b)
	return b
}

func (s *Server) find(id string) *box {
	for _, b := range s.boxes {
		if b.State != deleted && id != "" && (b.ID == id || b.name == id) {
			return b
		}
	}
	return nil
}

// sleeping fails the test if the bot is pausing a sandbox under a command.
func (s *Server) sleeping(b *box) {
	if b.running > 0 {
		s.t.Errorf("%s was put to sleep while a command ran", b.ID)
	}
}

// run runs a command to its end. As at the real services, hanging up does not end it.
func (s *Server) run(b *box, cmd *exec.Cmd, started func()) (exit int, err error) {
	path := "/usr/bin:/bin"
	if b.Image == NoShell {
		path = b.Home
	}
	cmd.Dir, cmd.Env = b.Home, []string{"HOME=" + b.Home, "TMPDIR=" + filepath.Dir(b.Home), "PATH=" + path}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	count := func(n int) {
		defer s.lock()()
		b.running += n
	}
	count(1)
	defer count(-1)
	if err := cmd.Start(); err != nil {
		return -1, err
	}
	started()
	_ = cmd.Wait()
	return cmd.ProcessState.ExitCode(), nil
}

// read decodes a request, refusing unknown fields, and fails the test if the key is in it.
func (s *Server) read(w http.ResponseWriter, contentType, want string, body io.Reader, into any) bool {
	raw, err := io.ReadAll(body)
	if bytes.Contains(raw, []byte(Key)) {
		s.t.Errorf("the key is in a request's body: %s", raw)
	}
	decoder := json.NewDecoder(bytes.NewReader(raw))
	decoder.DisallowUnknownFields()
	if err == nil {
		err = decoder.Decode(into)
	}
	switch {
	case contentType != want:
		fail(w, http.StatusUnsupportedMediaType, "expected "+want)
	case err != nil:
		fail(w, http.StatusBadRequest, err.Error())
	}
	return err == nil && contentType == want
}

func (s *Server) readJSON(w http.ResponseWriter, r *http.Request, into any) bool {
	return s.read(w, r.Header.Get("Content-Type"), "application/json", r.Body, into)
}

func reply(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

func fail(w http.ResponseWriter, status int, message string) {
	reply(w, status, struct {
		Message string `json:"message"`
	}{message})
}

// file returns where the request's path is on disk. Only the home folder may be used.
func (b *box) file(w http.ResponseWriter, r *http.Request) (string, bool) {
	path := r.URL.Query().Get("path")
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.Home, path)
	}
	if !strings.HasPrefix(filepath.Clean(path), b.Home+"/") {
		fail(w, http.StatusBadRequest, "permission denied")
		return "", false
	}
	return path, true
}

func upload(w http.ResponseWriter, r *http.Request, b *box) {
	path, ok := b.file(w, r)
	if !ok {
		return
	}
	part, _, err := r.FormFile("file")
	if err == nil {
		defer part.Close()
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	var out *os.File
	if err == nil {
		out, err = os.Create(path)
	}
	if err == nil {
		defer out.Close()
		_, err = io.Copy(out, part)
	}
	if err != nil {
		fail(w, http.StatusBadRequest, err.Error())
	}
}

func download(w http.ResponseWriter, r *http.Request, b *box) {
	path, ok := b.file(w, r)
	if !ok {
		return
	}
	switch info, err := os.Stat(path); {
	case err != nil:
		fail(w, http.StatusNotFound, fmt.Sprintf("path '%s' does not exist", path))
	case info.IsDir():
		fail(w, http.StatusBadRequest, "path must be a file")
	default:
		w.Header().Set("Content-Type", "application/octet-stream")
		http.ServeFile(w, r, path)
	}
}

type boxHandler func(http.ResponseWriter, *http.Request, *box)

// control guards a route of the API, and finds the sandbox that it names.
func (s *Server) control(header, want string, handle boxHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		defer s.lock()()
		switch b := s.find(r.PathValue("id")); {
		case r.Header.Get(header) != want:
			fail(w, http.StatusUnauthorized, "Invalid credentials")
		case b == nil && r.PathValue("id") != "":
			fail(w, http.StatusNotFound, "Sandbox not found")
		default:
			handle(w, r, b)
		}
	}
}
