// Package anybot stands in for Telegram and a Chat Completions server for any bot
// at all. Unlike the strict stand-ins it takes whatever it is sent, so that it can measure other programs.
package anybot

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// Token has the form that Telegram's libraries check for.
const Token = "123456789:AAbbCCddEEffGGhhIIjjKKllMMnnOOppQQr"

var (
	question = regexp.MustCompile(`ping(\d+)`)
	answer   = regexp.MustCompile(`pong(\d+)`)
)

// Server is safe for concurrent use.
type Server struct {
	URL string
	// Polled is closed at the bot's first poll.
	Polled chan struct{}

	mu      sync.Mutex
	updates []json.RawMessage // the update with id n is at n-1
	news    chan struct{}
	replies []chan time.Time
	delay   time.Duration
	polled  sync.Once
	sent    int
}

// New starts a Server that lives as long as the test. The model is at URL + "/v1".
func New(t testing.TB) *Server {
	s := &Server{Polled: make(chan struct{}), news: make(chan struct{})}
	mux := http.NewServeMux()
	mux.HandleFunc("/v1/chat/completions", s.complete)
	mux.HandleFunc("/bot"+Token+"/", s.telegram)
	server := httptest.NewServer(mux)
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

// SetDelay makes the model wait before each answer.
func (s *Server) SetDelay(delay time.Duration) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.delay = delay
}

// Ask sends a message from a person. The channel gets the time at which the model's answer reached their chat.
func (s *Server) Ask(person int) <-chan time.Time {
	s.mu.Lock()
	defer s.mu.Unlock()
	id, replied := len(s.updates)+1, make(chan time.Time, 1)
	s.replies = append(s.replies, replied)
	s.updates = append(s.updates, fmt.Appendf(nil,
		`{"update_id":%[1]d,"message":{"message_id":%[1]d,"date":%[3]d,"text":"ping%[1]d","chat":{"id":%[2]d,"type":"private"},"from":{"id":%[2]d,"is_bot":false,"first_name":"Ana"}}}`,
		id, person, time.Now().Unix()))
	close(s.news)
	s.news = make(chan struct{})
	return replied
}

// params are those that matter of a call, sent as JSON or as a form.
type params struct {
	Offset json.Number `json:"offset"`
	Text   string      `json:"text"`
}

func (s *Server) telegram(w http.ResponseWriter, r *http.Request) {
	var p params
	if strings.Contains(r.Header.Get("Content-Type"), "json") {
		_ = json.NewDecoder(r.Body).Decode(&p) // some calls have no body
	} else {
		p = params{json.Number(r.FormValue("offset")), r.FormValue("text")}
	}
	result := []byte("true")
	switch path.Base(r.URL.Path) {
	case "getMe":
		result = []byte(`{"id":123456789,"is_bot":true,"first_name":"Bot","username":"some_bot"}`)
	case "getMyCommands":
		result = []byte("[]")
	case "getUpdates":
		offset, _ := strconv.Atoi(p.Offset.String())
		result, _ = json.Marshal(s.poll(r, max(offset, 1)))
	case "sendMessage", "editMessageText":
		result = fmt.Appendf(nil, `{"message_id":%d,"date":1,"chat":{"id":1,"type":"private"}}`, s.show(p.Text))
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"ok":true,"result":%s}`, result)
}

func (s *Server) poll(r *http.Request, offset int) []json.RawMessage {
	s.polled.Do(func() { close(s.Polled) })
	for timeout := time.After(20 * time.Second); ; {
		s.mu.Lock()
		waiting, news := s.updates[min(offset-1, len(s.updates)):], s.news
		s.mu.Unlock()
		if len(waiting) > 0 {
			return slices.Clone(waiting[:min(len(waiting), 100)])
		}
		select {
		case <-news:
			continue
		case <-timeout:
		case <-r.Context().Done():
		}
		return []json.RawMessage{}
	}
}

// show notes the answers in a message, and returns its id.
func (s *Server) show(text string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, match := range answer.FindAllStringSubmatch(text, -1) {
		if id, _ := strconv.Atoi(match[1]); id >= 1 && id <= len(s.replies) && len(s.replies[id-1]) == 0 {
			s.replies[id-1] <- time.Now()
		}
	}
	s.sent++
	return 1_000_000 + s.sent
}

func (s *Server) complete(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	var req struct {
		Stream bool `json:"stream"`
	}
	_ = json.Unmarshal(body, &req) // anything gets an answer
	var newest int
	for _, match := range question.FindAllSubmatch(body, -1) {
		id, _ := strconv.Atoi(string(match[1]))
		newest = max(newest, id)
	}
	s.mu.Lock()
	delay := s.delay
	s.mu.Unlock()
	time.Sleep(delay)
	kind, field, frame := "application/json", "message", "%s"
	if req.Stream {
		kind, field, frame = "text/event-stream", "delta", "data: %s\n\ndata: [DONE]\n\n"
	}
	w.Header().Set("Content-Type", kind)
	fmt.Fprintf(w, frame, fmt.Sprintf(
		`{"id":"1","choices":[{"index":0,%q:{"role":"assistant","content":"pong%d"},"finish_reason":"stop"}],"usage":{"prompt_tokens":%d,"completion_tokens":2}}`,
		field, newest, len(body)/4))
}
