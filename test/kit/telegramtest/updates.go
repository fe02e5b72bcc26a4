package telegramtest

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"regexp"
	"slices"
	"time"
)

// queue holds the updates that the bot has not confirmed. It is used under Server.mu.
type queue struct {
	pending         []update
	lastID          int64
	poller          int // rises with each poll, which ends the one before
	allowed         []string
	webhook, secret string
	pushing         bool
	queued          signal
}

type update struct {
	id  int64
	raw json.RawMessage
}

// Push queues any update, such as ("message", a JSON object), and gives it an id.
func (s *Server) Push(kind string, body any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.push(kind, body)
}

func (s *Server) push(kind string, body any) {
	if len(s.allowed) > 0 && !slices.Contains(s.allowed, kind) {
		return
	}
	s.lastID++
	raw, err := json.Marshal(object{"update_id": s.lastID, kind: body})
	if err != nil {
		s.t.Error(err)
	}
	s.pending = append(s.pending, update{s.lastID, raw})
	s.queued.raise()
}

// Unconfirmed counts the updates that Telegram would deliver again.
func (s *Server) Unconfirmed() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.pending)
}

// AwaitConfirmed waits until the bot has confirmed every update.
func (s *Server) AwaitConfirmed() {
	s.t.Helper()
	s.await("all updates confirmed", &s.queued, func() bool { return len(s.pending) == 0 })
}

func conflict(description string) *Fault {
	return &Fault{Code: http.StatusConflict, Description: "Conflict: " + description}
}

func (s *Server) getUpdates(ctx context.Context, req *request) (any, *Fault) {
	limit := int(cmp.Or(req.number("limit"), 100))
	if limit < 1 || limit > 100 || req.number("offset") < 0 {
		return nil, mistake("a limit past 1-100, or an offset that discards updates")
	}
	timeout := time.NewTimer(time.Duration(min(req.number("timeout"), 50)) * time.Second)
	defer timeout.Stop()
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.webhook != "" {
		return nil, conflict("can't use getUpdates method while webhook is active; use deleteWebhook to delete the webhook first")
	}
	_ = json.Unmarshal([]byte(req.Params["allowed_updates"]), &s.allowed)
	for len(s.pending) > 0 && s.pending[0].id < req.number("offset") {
		s.pending = s.pending[1:]
	}
	s.poller++
	s.queued.raise()
	for me, over := s.poller, false; len(s.pending) == 0 && !over; {
		next := s.queued.next()
		s.mu.Unlock()
		over = true
		select {
		case <-next:
			over = false
		case <-timeout.C:
		case <-ctx.Done():
		case <-s.closed:
		}
		s.mu.Lock()
		if s.poller != me {
			return nil, conflict("terminated by other getUpdates request; make sure that only one bot instance is running")
		}
	}
	batch := []json.RawMessage{}
	for _, update := range s.pending[:min(limit, len(s.pending))] {
		batch = append(batch, update.raw)
	}
	return batch, nil
}

var secretShape = regexp.MustCompile(`^[\w-]{0,256}$`)

func (s *Server) setWebhook(req *request) *Fault {
	if !secretShape.MatchString(req.Params["secret_token"]) {
		return mistake("secret token contains unallowed characters")
	}
	if req.Params["drop_pending_updates"] == "true" {
		return mistake("dropping pending updates loses messages")
	}
	_ = json.Unmarshal([]byte(req.Params["allowed_updates"]), &s.allowed)
	s.webhook, s.secret = req.Params["url"], req.Params["secret_token"]
	if s.webhook != "" && !s.pushing {
		s.pushing = true
		go s.pushUpdates()
	}
	s.queued.raise()
	return nil
}

// pushUpdates delivers to the webhook, again and again until it answers 2xx.
func (s *Server) pushUpdates() {
	for {
		s.mu.Lock()
		pending, address, secret, next := s.pending, s.webhook, s.secret, s.queued.next()
		s.mu.Unlock()
		var retry <-chan time.Time
		if len(pending) > 0 && address != "" {
			if post(address, secret, pending[0].raw) {
				s.mu.Lock()
				s.pending = slices.DeleteFunc(slices.Clone(s.pending), func(u update) bool { return u.id == pending[0].id })
				s.queued.raise()
				s.mu.Unlock()
				continue
			}
			retry = time.After(50 * time.Millisecond)
		}
		select {
		case <-next:
		case <-retry:
		case <-s.closed:
			return
		}
	}
}

func post(address, secret string, body []byte) bool {
	req, err := http.NewRequest(http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return false
	}
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("X-Telegram-Bot-Api-Secret-Token", secret)
	resp, err := http.DefaultClient.Do(req)
	if err != nil {
		return false
	}
	resp.Body.Close()
	return resp.StatusCode/100 == 2
}
