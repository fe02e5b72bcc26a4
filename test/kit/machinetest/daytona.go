package machinetest

import (
	"bytes"
	"cmp"
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Daytona starts a stand-in for Daytona. Only a sandbox of the Custom snapshot is a
// virtual machine, which can pause. Each change of state takes a moment.
func Daytona(t testing.TB) *Server {
	s, api, toolbox := &Server{}, http.NewServeMux(), http.NewServeMux()
	for pattern, handle := range map[string]boxHandler{
		"GET /api/api-keys/current": func(w http.ResponseWriter, _ *http.Request, _ *box) { reply(w, http.StatusOK, struct{}{}) },
		"POST /api/sandbox":         s.daytonaCreate,
		"GET /api/sandbox/{id}":     func(w http.ResponseWriter, _ *http.Request, b *box) { s.describe(w, b) },
		"DELETE /api/sandbox/{id}":  s.change("destroying", deleted, "started", "stopped", "paused", "archived", "error"),

		"POST /api/sandbox/{id}/start":              s.change("starting", "started", "stopped", "paused", "archived"),
		"POST /api/sandbox/{id}/stop":               s.change("stopping", "stopped", "started", "paused"),
		"POST /api/sandbox/{id}/pause":              s.change("pausing", "paused", "started"),
		"POST /api/sandbox/{id}/autostop/{minutes}": s.autoStop,
	} {
		api.Handle(pattern, s.control("Authorization", "Bearer "+Key, handle))
	}
	toolbox.Handle("POST /toolbox/{id}/process/execute", s.toolbox(s.execute))
	toolbox.Handle("POST /toolbox/{id}/files/upload", s.toolbox(upload))
	toolbox.Handle("GET /toolbox/{id}/files/download", s.toolbox(download))
	start(t, s, api, toolbox)
	s.URL += "/api"
	return s
}

func (s *Server) describe(w http.ResponseWriter, b *box) {
	reply(w, http.StatusOK, struct {
		ID       string `json:"id"`
		Name     string `json:"name"`
		Snapshot string `json:"snapshot"`
		State    string `json:"state"`
		Desired  string `json:"desiredState"`
		Reason   string `json:"errorReason,omitempty"`
		AutoStop int    `json:"autoStopInterval"`
		Toolbox  string `json:"toolboxProxyUrl"`
	}{b.ID, b.name, b.Image, b.State, b.desired, b.reason, b.autoStop, s.SandboxURL + "/toolbox"})
}

func (s *Server) move(b *box, through, to string) {
	b.State, b.desired, b.atExpiry, b.expires = through, to, to, s.now().Add(20*time.Millisecond)
}

func (s *Server) daytonaCreate(w http.ResponseWriter, r *http.Request, _ *box) {
	var in struct {
		Name, Snapshot                       string
		Labels                               map[string]string
		Public                               bool
		AutoStopInterval, AutoDeleteInterval *int
	}
	switch {
	case !s.readJSON(w, r, &in):
	case !slices.Contains([]string{"", Custom, NoShell}, in.Snapshot):
		fail(w, http.StatusBadRequest, fmt.Sprintf("Snapshot %s not found", in.Snapshot))
	case s.find(in.Name) != nil:
		fail(w, http.StatusConflict, fmt.Sprintf("Sandbox with name %s already exists", in.Name))
	case in.Public, in.AutoStopInterval == nil, *in.AutoStopInterval < 0, in.AutoDeleteInterval != nil && *in.AutoDeleteInterval >= 0:
		fail(w, http.StatusBadRequest, "expected a private sandbox that outlives a stop")
	default:
		b := s.add(cmp.Or(in.Snapshot, "daytonaio/sandbox"), in.Labels)
		b.name, b.autoStop = in.Name, *in.AutoStopInterval
		s.move(b, "creating", "started")
		s.describe(w, b)
	}
}

func (s *Server) change(through, to string, from ...string) boxHandler {
	return func(w http.ResponseWriter, _ *http.Request, b *box) {
		switch {
		case b.State == "started" && b.desired == "started" && to == "started":
			s.describe(w, b)
		case b.State != b.desired && b.State != "error":
			fail(w, http.StatusConflict, "Sandbox state change in progress")
		case !slices.Contains(from, b.State):
			fail(w, http.StatusBadRequest, "Sandbox is not in valid state")
		case to == "paused" && b.Image != Custom:
			fail(w, http.StatusUnprocessableEntity, "Pausing is not supported for this sandbox")
		default:
			if to != deleted {
				s.sleeping(b)
			}
			s.move(b, through, to)
			s.describe(w, b)
		}
	}
}

func (s *Server) autoStop(w http.ResponseWriter, r *http.Request, b *box) {
	minutes, err := strconv.Atoi(r.PathValue("minutes"))
	if err != nil || minutes < 0 {
		fail(w, http.StatusBadRequest, "Auto-stop interval must be non-negative")
		return
	}
	b.autoStop = minutes
	s.describe(w, b)
}

func (s *Server) toolbox(handle boxHandler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		unlock := s.lock()
		b := s.find(r.PathValue("id"))
		started := b != nil && b.State == "started"
		if started && b.autoStop > 0 {
			b.expires, b.atExpiry = s.now().Add(time.Duration(b.autoStop)*time.Minute), "stopped"
		}
		unlock()
		switch {
		case r.Header.Get("Authorization") != "Bearer "+Key:
			fail(w, http.StatusUnauthorized, "unauthorized")
		case !started:
			fail(w, http.StatusBadRequest, "no IP address found. Is the Sandbox started?")
		default:
			handle(w, r, b)
		}
	}
}

func (s *Server) execute(w http.ResponseWriter, r *http.Request, b *box) {
	var in struct {
		Command string
		Timeout uint32
	}
	if !s.readJSON(w, r, &in) {
		return
	} else if strings.TrimSpace(in.Command) == "" || in.Timeout == 0 {
		fail(w, http.StatusBadRequest, "expected a command and a timeout")
		return
	}
	cmd := exec.Command("/bin/sh")
	if b.Image == NoShell {
		cmd = exec.Command(b.Home + "/usr/bin/zsh") // listed in /etc/shells, but not installed
	}
	var output bytes.Buffer
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(in.Command), &output, &output
	began := time.Now()
	exit, err := s.run(b, cmd, func() {})
	if err != nil {
		output.WriteString(err.Error())
	}
	if time.Since(began) > time.Duration(in.Timeout)*time.Second {
		fail(w, http.StatusRequestTimeout, "command execution timeout")
		return
	}
	reply(w, http.StatusOK, struct {
		ExitCode int    `json:"exitCode"`
		Result   string `json:"result"`
	}{exit, output.String()})
}
