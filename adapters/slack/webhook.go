package slack

import (
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/slack-go/slack"
	"github.com/slack-go/slack/socketmode"
)

const largestEvent = 1 << 20

// webhook takes events by the Events API.
type webhook struct {
	*receiver
	signingSecret string
}

// ServeHTTP takes events, button presses and slash commands, all at one address.
func (h webhook) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	body, refusal := h.verify(w, r)
	if refusal != 0 {
		http.Error(w, http.StatusText(refusal), refusal)
		return
	}
	kind, payload := unwrapRequest(r.Header.Get("Content-Type"), body)
	var probe struct{ Type, Challenge string }
	if json.Unmarshal(payload, &probe) == nil && probe.Type == "url_verification" {
		w.Header().Set("Content-Type", "text/plain")
		_, _ = io.WriteString(w, probe.Challenge)
		return
	}
	select {
	case <-h.session.ready:
	case <-r.Context().Done():
		return
	case <-time.After(lookupTimeout):
		http.Error(w, "starting", http.StatusServiceUnavailable)
		return
	}
	// Slack hangs up after three seconds, and does not repeat a press, so the work outlives the request.
	lane, task := h.route(kind, payload)
	var answer answer
	err := http.ErrServerClosed
	h.lanes.join(lane)(h.jobs.ctx, func() { answer, err = task(h.jobs.ctx) })
	if err != nil {
		h.log.Warn("an event from Slack was not acknowledged", "error", err)
		http.Error(w, "not stored", http.StatusServiceUnavailable)
	} else if answer != nil {
		w.Header().Set("Content-Type", "application/json")
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// verify returns the body of a request that Slack signed lately, or else a status to refuse it with.
func (h webhook) verify(w http.ResponseWriter, r *http.Request) (body []byte, refusal int) {
	if r.ContentLength > largestEvent {
		return nil, http.StatusRequestEntityTooLarge
	}
	verifier, err := slack.NewSecretsVerifier(r.Header, h.signingSecret)
	if err != nil {
		return nil, http.StatusUnauthorized
	}
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(callTimeout))
	if body, err = io.ReadAll(io.TeeReader(http.MaxBytesReader(w, r.Body, largestEvent), &verifier)); err != nil {
		return nil, http.StatusRequestEntityTooLarge
	}
	if verifier.Ensure() != nil {
		return nil, http.StatusUnauthorized
	}
	return body, 0
}

// unwrapRequest gives a request the form that it has in Socket Mode.
func unwrapRequest(contentType string, body []byte) (kind string, payload []byte) {
	if !strings.HasPrefix(contentType, "application/x-www-form-urlencoded") {
		return socketmode.RequestTypeEventsAPI, body
	}
	form, _ := url.ParseQuery(string(body))
	if form.Has("payload") {
		return socketmode.RequestTypeInteractive, []byte(form.Get("payload"))
	}
	fields := map[string]string{}
	for name := range form {
		fields[name] = form.Get(name)
	}
	payload, _ = json.Marshal(fields)
	return socketmode.RequestTypeSlashCommands, payload
}
