package slacktest

import (
	"bytes"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/gorilla/websocket"
)

// link is how events reach the bot.
type link struct {
	ticket  string
	socket  *websocket.Conn
	webhook string
	muted   bool
	// unacked are sent again on each new connection.
	unacked []*Delivery
}

// Delivery is one envelope.
type Delivery struct {
	server   *Server
	id, kind string
	payload  json.RawMessage
	attempts int
	sent     time.Time
	took     time.Duration
	answer   string
	reply    []byte
	acked    bool
}

// Wait returns the text that came with the bot's acknowledgement, and how long that took.
func (d *Delivery) Wait() (answer string, took time.Duration) {
	d.server.t.Helper()
	d.server.await(func() string { return "an ack of " + string(d.payload) }, func() bool { return d.acked })
	return d.answer, d.took
}

// Acked reports whether the bot has acknowledged it.
func (d *Delivery) Acked() bool {
	defer d.server.lock()()
	return d.acked
}

// Repeat delivers the same payload again, as Slack does when an acknowledgement is late.
func (d *Delivery) Repeat() *Delivery { return d.server.Push(d.kind, d.payload) }

// Push delivers any payload, of the kind "events_api", "interactive" or "slash_commands".
func (s *Server) Push(kind string, payload any) *Delivery {
	defer s.lock()()
	return s.push(kind, payload)
}

// Event delivers any inner event.
func (s *Server) Event(event map[string]any) *Delivery {
	defer s.lock()()
	return s.event(event)
}

func (s *Server) event(event object) *Delivery {
	return s.push("events_api", object{"type": "event_callback", "team_id": Team, "event_id": s.id("Ev"), "event": event})
}

func (s *Server) push(kind string, payload any) *Delivery {
	d := &Delivery{server: s, id: s.id("envelope-"), kind: kind, payload: encode(payload)}
	if !s.muted {
		s.unacked = append(s.unacked, d)
		s.transmit(d)
	}
	return d
}

func (s *Server) transmit(d *Delivery) {
	d.sent = time.Now()
	if s.webhook != "" {
		go s.postEvent(s.webhook, d)
	} else if s.socket != nil {
		_ = s.socket.WriteJSON(object{"envelope_id": d.id, "type": d.kind, "payload": d.payload, "retry_attempt": d.attempts})
		d.attempts++
	}
}

func (s *Server) ack(id string, payload []byte) {
	defer s.lock()()
	if i := slices.IndexFunc(s.unacked, func(d *Delivery) bool { return d.id == id }); i >= 0 {
		var answer struct{ Text string }
		_ = json.Unmarshal(payload, &answer)
		d := s.unacked[i]
		d.acked, d.answer, d.reply, d.took = true, answer.Text, payload, time.Since(d.sent)
		s.unacked = slices.Delete(s.unacked, i, i+1)
	}
}

// AwaitAcks waits until the bot is connected and has acknowledged everything.
func (s *Server) AwaitAcks() {
	s.t.Helper()
	s.await(func() string { return "every ack" }, func() bool { return len(s.unacked) == 0 && (s.socket != nil || s.webhook != "") })
}

// Retry sends again what has not been acknowledged.
func (s *Server) Retry() {
	defer s.lock()()
	for _, d := range s.unacked {
		s.transmit(d)
	}
}

// Missing runs fn while no event is delivered, as in an outage that outlasts Slack's retries.
func (s *Server) Missing(fn func()) {
	mute := func(muted bool) {
		defer s.lock()()
		s.muted = muted
	}
	mute(true)
	defer mute(false)
	fn()
}

// Disconnect ends the bot's connection, as Slack does every few hours.
func (s *Server) Disconnect() {
	defer s.lock()()
	if s.socket != nil {
		_ = s.socket.WriteJSON(object{"type": "disconnect", "reason": "refresh_requested"})
		s.socket.Close()
		s.socket = nil
	}
}

func (s *Server) openConnection(url.Values) object {
	s.ticket = s.id("ticket")
	return object{"url": "ws" + s.root[len("http"):] + "/socket?ticket=" + s.ticket}
}

func (s *Server) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn := s.connect(w, r)
	if conn == nil {
		return
	}
	defer conn.Close()
	closed := make(chan struct{})
	defer close(closed)
	go func() {
		for conn.WriteControl(websocket.PingMessage, nil, time.Now().Add(patience)) == nil {
			select {
			case <-closed:
				return
			case <-time.After(5 * time.Second):
			}
		}
	}()
	for {
		var ack struct {
			ID      string `json:"envelope_id"`
			Payload json.RawMessage
		}
		if conn.ReadJSON(&ack) != nil {
			break
		}
		s.ack(ack.ID, ack.Payload)
	}
	defer s.lock()()
	if s.socket == conn {
		s.socket = nil
	}
}

func (s *Server) connect(w http.ResponseWriter, r *http.Request) *websocket.Conn {
	defer s.lock()()
	if s.ticket == "" || r.FormValue("ticket") != s.ticket {
		http.Error(w, "an address works once", http.StatusForbidden)
		return nil
	}
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	s.ticket, s.socket = "", conn
	_ = conn.WriteJSON(object{"type": "hello", "num_connections": 1})
	for _, d := range s.unacked {
		s.transmit(d)
	}
	return conn
}

// UseWebhook has events posted to a bot's listener in place of Socket Mode.
func (s *Server) UseWebhook(listener string) {
	defer s.lock()()
	s.webhook = listener + "/slack/events"
}

// Sign adds the headers that Slack would for a body sent at a time.
func Sign(header http.Header, body []byte, at time.Time) {
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	header.Set("X-Slack-Request-Timestamp", fmt.Sprint(at.Unix()))
	header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
}

func (s *Server) postEvent(to string, d *Delivery) {
	body, contentType := []byte(d.payload), "application/json"
	if d.kind != "events_api" {
		form := url.Values{"payload": {string(d.payload)}}
		var fields map[string]string
		if d.kind == "slash_commands" && json.Unmarshal(d.payload, &fields) == nil {
			clear(form)
			for name, value := range fields {
				form.Set(name, value)
			}
		}
		body, contentType = []byte(form.Encode()), "application/x-www-form-urlencoded"
	}
	request, _ := http.NewRequestWithContext(s.t.Context(), http.MethodPost, to, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	Sign(request.Header, body, time.Now())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if answer, err := io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
		s.ack(d.id, answer)
	}
}
