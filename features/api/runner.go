// Package api offers a chat's tools to other programs, over MCP and plain
// HTTP, and gives the operator routes for sessions, skills and profiles.
// Sessions and calls are records, so any process can serve any request.
package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strings"

	"remora/features/skills"
	"remora/internal/chat"
	"remora/runtime/access"
	"remora/runtime/gate"
	"remora/store"
)

// largestBody bounds a request, but for a skill.
const largestBody = 4 << 20

// Runner is safe for concurrent use once its fields are set.
type Runner struct {
	Store  *store.Store
	Gate   *gate.Gate
	Access *access.Access
	Skills *skills.Library
	Log    *slog.Logger
	// Operator holds the operator's token. Their own chat, which has their id, needs no first message, and begins in Mode.
	Operator chat.UserID
	Mode     string
	// PublicURL, if set, begins the addresses in replies.
	PublicURL string
}

// Route adds the routes. Guarded adds one that only the operator reaches.
func (r *Runner) Route(mux *http.ServeMux, guarded func(pattern string, handler http.Handler)) {
	guarded("POST /runner/sessions", r.handle(r.createSession))
	guarded("GET /runner/sessions", r.handle(r.listSessions))
	guarded("DELETE /runner/sessions/{id}", r.handle(r.revokeSession))
	guarded("GET /runner/skills", r.handle(r.listSkills))
	guarded("POST /runner/skills", r.handle(r.addSkill))
	guarded("DELETE /runner/skills/{name}", r.handle(r.deleteSkill))
	guarded("POST /runner/profiles/validate", r.handle(r.validateProfile))

	mux.Handle("POST /runner/sessions/{id}/mcp", r.inSession(serveMCP))
	mux.Handle("GET /runner/sessions/{id}/toolkit/tools", r.inSession(listTools))
	mux.Handle("POST /runner/sessions/{id}/toolkit/tools/{tool}", r.inSession(postCall))
	mux.Handle("GET /runner/sessions/{id}/toolkit/calls/{call}", r.inSession(getCall))
	mux.Handle("DELETE /runner/sessions/{id}/toolkit/calls/{call}", r.inSession(deleteCall))
	mux.Handle("GET /runner/sessions/{id}/toolkit/calls/{call}/files/{index}", r.inSession(getFile))
}

// refusal is a fault of the caller's, with its HTTP status.
type refusal struct {
	status  int
	Message string `json:"error"`
}

func (r refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func (r *Runner) handle(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		err := serve(w, req)
		if err == nil {
			return
		}
		problem, expected := errors.AsType[refusal](err)
		if tooBig, ok := errors.AsType[*http.MaxBytesError](err); ok {
			problem = refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MiB", tooBig.Limit>>20)}
		} else if !expected {
			problem = refusal{http.StatusInternalServerError, "the bot could not do this; its log says why"}
			if req.Context().Err() == nil {
				r.Log.Error("a request failed", "route", req.Pattern, "error", err)
			}
		}
		_ = reply(w, problem.status, problem)
	})
}

// reply returns nil, since a caller who has gone cannot be told anything else.
func reply[T any](w http.ResponseWriter, status int, value T) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	_ = out.Encode(value)
	return nil
}

// readText drops the byte order mark that Windows editors write.
func readText(w http.ResponseWriter, req *http.Request) (string, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, largestBody))
	return strings.TrimPrefix(string(body), "\uFEFF"), err
}

func readJSON[T any](w http.ResponseWriter, req *http.Request) (value T, err error) {
	body, err := readText(w, req)
	if err != nil {
		return value, err
	}
	in := json.NewDecoder(strings.NewReader(body))
	in.DisallowUnknownFields()
	if err = in.Decode(&value); err == nil && in.More() {
		err = errors.New("more follows it")
	}
	if err != nil {
		return value, refuse(http.StatusBadRequest, "the body must be one JSON object: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return value, nil
}

// refused reports whether asking again would be in vain.
func refused(err error) bool {
	problem, ok := errors.AsType[refusal](err)
	return ok && problem.status < http.StatusInternalServerError
}
