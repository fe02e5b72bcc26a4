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
	*ledger
	ticket  string
	socket  *websocket.Conn
	webhook string
	muted   bool
	// unacked are sent again on each new connection.
	unacked []*Delivery
}

// Delivery is one envelope.
type Delivery struct {
	link     *link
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
	d.link.t.Helper()
	d.link.await(func() string { return "an ack of " + string(d.payload) }, func() bool { return d.acked })
	return d.answer, d.took
}

// Acked reports whether the bot has acknowledged it.
func (d *Delivery) Acked() bool {
	defer d.link.lock()()
	return d.acked
}

// Repeat delivers the same payload again, as Slack does when an acknowledgement is late.
func (d *Delivery) Repeat() *Delivery { return d.link.Push(d.kind, d.payload) }

// Push delivers any payload, of the kind "events_api", "interactive" or "slash_commands".
func (l *link) Push(kind string, payload any) *Delivery {
	defer l.lock()()
	return l.push(kind, payload)
}

// Event delivers any inner event.
func (l *link) Event(event map[string]any) *Delivery {
	defer l.lock()()
	return l.event(event)
}

func (l *link) event(event object) *Delivery {
	return l.push("events_api", object{"type": "event_callback", "team_id": Team, "event_id": l.id("Ev"), "event": event})
}

func (l *link) push(kind string, payload any) *Delivery {
	d := &Delivery{link: l, id: l.id("envelope-"), kind: kind, payload: encode(payload)}
	if !l.muted {
		l.unacked = append(l.unacked, d)
		l.transmit(d)
	}
	return d
}

func (l *link) transmit(d *Delivery) {
	d.sent = time.Now()
	if l.webhook != "" {
		go l.postEvent(l.webhook, d)
	} else if l.socket != nil {
		_ = l.socket.WriteJSON(object{"envelope_id": d.id, "type": d.kind, "payload": d.payload, "retry_attempt": d.attempts})
		d.attempts++
	}
}

func (l *link) ack(id string, payload []byte) {
	defer l.lock()()
	if i := slices.IndexFunc(l.unacked, func(d *Delivery) bool { return d.id == id }); i >= 0 {
		var answer struct{ Text string }
		_ = json.Unmarshal(payload, &answer)
		d := l.unacked[i]
		d.acked, d.answer, d.reply, d.took = true, answer.Text, payload, time.Since(d.sent)
		l.unacked = slices.Delete(l.unacked, i, i+1)
	}
}

// AwaitAcks waits until the bot is connected and has acknowledged everything.
func (l *link) AwaitAcks() {
	l.t.Helper()
	l.await(func() string { return "every ack" }, func() bool { return len(l.unacked) == 0 && (l.socket != nil || l.webhook != "") })
}

// Retry sends again what has not been acknowledged.
func (l *link) Retry() {
	defer l.lock()()
	for _, d := range l.unacked {
		l.transmit(d)
	}
}

// Missing runs fn while no event is delivered, as in an outage that outlasts Slack's retries.
func (l *link) Missing(fn func()) {
	mute := func(muted bool) {
		defer l.lock()()
		l.muted = muted
	}
	mute(true)
	defer mute(false)
	fn()
}

// Disconnect ends the bot's connection, as Slack does every few hours.
func (l *link) Disconnect() {
	defer l.lock()()
	if l.socket != nil {
		_ = l.socket.WriteJSON(object{"type": "disconnect", "reason": "refresh_requested"})
		l.socket.Close()
		l.socket = nil
	}
}

func (l *link) serveSocket(w http.ResponseWriter, r *http.Request) {
	conn := l.connect(w, r)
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
		l.ack(ack.ID, ack.Payload)
	}
	defer l.lock()()
	if l.socket == conn {
		l.socket = nil
	}
}

func (l *link) connect(w http.ResponseWriter, r *http.Request) *websocket.Conn {
	defer l.lock()()
	if l.ticket == "" || r.FormValue("ticket") != l.ticket {
		http.Error(w, "an address works once", http.StatusForbidden)
		return nil
	}
	conn, err := (&websocket.Upgrader{CheckOrigin: func(*http.Request) bool { return true }}).Upgrade(w, r, nil)
	if err != nil {
		return nil
	}
	l.ticket, l.socket = "", conn
	_ = conn.WriteJSON(object{"type": "hello", "num_connections": 1})
	for _, d := range l.unacked {
		l.transmit(d)
	}
	return conn
}

// UseWebhook has events posted to a bot's listener in place of Socket Mode.
func (l *link) UseWebhook(listener string) {
	defer l.lock()()
	l.webhook = listener + "/slack/events"
}

// Sign adds the headers that Slack would for a body sent at a time.
func Sign(header http.Header, body []byte, at time.Time) {
	mac := hmac.New(sha256.New, []byte(SigningSecret))
	fmt.Fprintf(mac, "v0:%d:%s", at.Unix(), body)
	header.Set("X-Slack-Request-Timestamp", fmt.Sprint(at.Unix()))
	header.Set("X-Slack-Signature", fmt.Sprintf("v0=%x", mac.Sum(nil)))
}

func (l *link) postEvent(to string, d *Delivery) {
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
	request, _ := http.NewRequestWithContext(l.t.Context(), http.MethodPost, to, bytes.NewReader(body))
	request.Header.Set("Content-Type", contentType)
	Sign(request.Header, body, time.Now())
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return
	}
	defer response.Body.Close()
	if answer, err := io.ReadAll(response.Body); err == nil && response.StatusCode == http.StatusOK {
		l.ack(d.id, answer)
	}
}
