// Package slacktest is a strict stand-in for Slack: the Web API, Socket Mode and the
// Events API. A test plays the people through User, and fails if the bot breaks a rule.
package slacktest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// The app that the stand-in serves.
const (
	BotToken      = "xoxb-stand-in-token"
	AppToken      = "xapp-stand-in-token"
	SigningSecret = "stand-in-signing-secret"
	BotUser       = "U00FAKEBOT01"
	Team          = "T00FAKE00AA"
	botID         = "B00FAKEBOT01"
)

// patience only ends a test that would hang; it asserts nothing about speed.
const patience = 2 * time.Minute

// Scopes are those that the app starts with.
var Scopes = []string{
	"app_mentions:read", "assistant:write", "channels:history", "channels:read", "chat:write", "commands", "files:read", "files:write",
	"groups:history", "groups:read", "im:history", "im:read", "im:write", "mpim:history", "mpim:read", "reactions:write", "users:read",
}

// object is JSON as Slack writes it, kept apart from the SDK's types so that it can disagree with them.
type object = map[string]any

// Server is safe for concurrent use, and outlives restarts of the bot.
type Server struct {
	// URL is the Web API's.
	URL string

	t    testing.TB
	root string

	mu       sync.Mutex
	changed  chan struct{}
	serial   int
	scopes   []string
	faults   map[string][]Fault
	calls    []Call
	mistakes []string
	users    map[string]*User
	channels map[string]*channel
	files    map[string]*File
	statuses map[string]string
	triggers map[string]*trigger
	link
}

// Call is one request to the Web API.
type Call struct {
	Method string
	Params url.Values
}

// Fault is a failure to inject: an error's name, or a 429.
type Fault struct {
	Error      string
	RetryAfter int // seconds
	// Always keeps it for every later call.
	Always bool
}

// New starts a stand-in that ends with the test.
func New(t testing.TB) *Server {
	s := &Server{
		t: t, changed: make(chan struct{}), scopes: slices.Clone(Scopes), faults: map[string][]Fault{}, users: map[string]*User{},
		channels: map[string]*channel{}, files: map[string]*File{}, statuses: map[string]string{}, triggers: map[string]*trigger{},
	}
	mux := http.NewServeMux()
	mux.HandleFunc("/api/{method}", s.serveAPI)
	mux.HandleFunc("GET /socket", s.serveSocket)
	mux.HandleFunc("GET /files/{id}/{name}", s.serveFile)
	mux.HandleFunc("POST /upload/{id}", s.serveUpload)
	server := httptest.NewServer(mux)
	s.root, s.URL = server.URL, server.URL+"/api"
	t.Cleanup(func() {
		s.Disconnect()
		server.Close()
		for _, mistake := range s.Mistakes() {
			t.Errorf("the bot broke one of Slack's rules: %s", mistake)
		}
	})
	return s
}

// Env returns the settings that connect the bot here by Socket Mode.
func (s *Server) Env() []string {
	return []string{"SLACK_API_URL=" + s.URL, "SLACK_BOT_TOKEN=" + BotToken, "SLACK_APP_TOKEN=" + AppToken}
}

// Rename has the stand-in call itself by a host name, for a bot that reaches it through a proxy.
// It returns the name with the port.
func (s *Server) Rename(host string) string {
	defer s.lock()()
	s.root = strings.Replace(s.root, "127.0.0.1", host, 1)
	s.URL = s.root + "/api"
	return strings.TrimPrefix(s.root, "http://")
}

// lock returns what unlocks, and wakes those who wait for a change.
func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return func() {
		close(s.changed)
		s.changed = make(chan struct{})
		s.mu.Unlock()
	}
}

// await calls done, under the lock, until it reports true.
func (s *Server) await(what func() string, done func() bool) {
	s.t.Helper()
	for timeout := time.After(patience); ; {
		s.mu.Lock()
		ok, changed := done(), s.changed
		s.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			s.t.Fatalf("never saw %s", what())
		}
	}
}

func (s *Server) id(prefix string) string {
	s.serial++
	return fmt.Sprintf("%s%06d", prefix, s.serial)
}

// timestamp is later than those of the recordings.
func (s *Server) timestamp() string { return s.id("1800000000.") }

// Fail has the next calls of a method meet these faults, one each.
func (s *Server) Fail(method string, faults ...Fault) {
	defer s.lock()()
	s.faults[method] = faults
}

// Revoke takes a scope from the app.
func (s *Server) Revoke(scope string) {
	defer s.lock()()
	s.scopes = slices.DeleteFunc(s.scopes, func(other string) bool { return other == scope })
}

// Calls returns the calls of a method, oldest first.
func (s *Server) Calls(method string) []Call {
	defer s.lock()()
	return slices.DeleteFunc(slices.Clone(s.calls), func(c Call) bool { return c.Method != method })
}

// Mistakes returns the breaches of the rules so far. Those not taken in this way fail the test.
func (s *Server) Mistakes() (mistakes []string) {
	defer s.lock()()
	mistakes, s.mistakes = s.mistakes, nil
	return mistakes
}

// refusal is an answer of ok:false that a correct bot may get.
func refusal(name string) object { return object{"ok": false, "error": name} }

// mistake is a refusal that is the bot's own fault.
func (s *Server) mistake(name, format string, args ...any) object {
	s.mistakes = append(s.mistakes, name+": "+fmt.Sprintf(format, args...))
	return refusal(name)
}

func (s *Server) serveAPI(w http.ResponseWriter, r *http.Request) {
	_ = r.ParseForm()
	readJSON(r)
	name, token := r.PathValue("method"), cmp.Or(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "), r.PostForm.Get("token"))
	unlock := s.lock()
	s.calls = append(s.calls, Call{name, r.Form})
	var fault Fault
	if faults := s.faults[name]; len(faults) > 0 {
		fault = faults[0]
		if !fault.Always {
			s.faults[name] = faults[1:]
		}
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("X-OAuth-Scopes", strings.Join(s.scopes, ","))
	var answer object
	switch method, known := methods[name]; {
	case fault.RetryAfter > 0:
		w.Header().Set("Retry-After", fmt.Sprint(fault.RetryAfter))
		w.WriteHeader(http.StatusTooManyRequests)
		answer = refusal("ratelimited")
	case fault.Error != "":
		answer = refusal(fault.Error)
	case !known:
		answer = s.mistake("unknown_method", "%s", name)
	case name == "apps.connections.open" && token != AppToken, name != "apps.connections.open" && token != BotToken:
		answer = refusal("invalid_auth")
	case method.scope != "" && !slices.Contains(s.scopes, method.scope):
		answer = object{"ok": false, "error": "missing_scope", "needed": method.scope}
	default:
		answer = method.serve(s, r.Form)
		if answer["ok"] == nil {
			answer["ok"] = true
		}
	}
	body := encode(answer)
	unlock()
	_, _ = w.Write(body)
}

func encode(value any) []byte {
	raw, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return raw
}
