package machines

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"

	"remora/internal/chat"
)

// longestReply leaves room for a command's whole output, escaped as JSON.
const longestReply = 8 * maxOutput

// client follows no redirect, which would carry a key elsewhere.
var client = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

// endpoint is an API with the headers that it needs.
type endpoint struct {
	service, url string
	header       map[string]string
	// keySetting is named when the endpoint refuses its key.
	keySetting string
}

// statusError is an answer other than success.
type statusError struct {
	status int
	text   string
}

func (r statusError) Error() string { return r.text }

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	r, _ := errors.AsType[statusError](err)
	return r.status
}

// ignoreStatus returns nil for an answer with one of these statuses.
func ignoreStatus(err error, statuses ...int) error {
	if slices.Contains(statuses, status(err)) {
		return nil
	}
	return err
}

// mayTakeEffect reports whether a failed request may yet take effect.
func mayTakeEffect(err error) bool {
	if failed, ok := errors.AsType[*net.OpError](err); ok && failed.Op == "dial" {
		return false
	}
	return status(err) == 0 || status(err) == http.StatusBadGateway || status(err) == http.StatusGatewayTimeout
}

// send returns a successful response, which the caller closes.
func (e endpoint) send(ctx context.Context, method, path, contentType string, body io.Reader, size int64) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, e.url+path, body)
	if err != nil {
		return nil, err
	}
	for name, value := range e.header {
		req.Header.Set(name, value)
	}
	if size > 0 {
		req.Header.Set("Content-Type", contentType)
		req.ContentLength = size
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, fmt.Errorf("%s did not answer: %w", e.service, errors.Unwrap(err))
	}
	if resp.StatusCode/100 == 2 {
		return resp, nil
	}
	defer resp.Body.Close()
	var reply struct {
		Message string `json:"message"`
	}
	raw, _ := io.ReadAll(io.LimitReader(resp.Body, 4<<10))
	_ = json.Unmarshal(raw, &reply) // A proxy's page is shown as it is.
	text := fmt.Sprintf("%s answered %s: %s", e.service, resp.Status, chat.Clip(cmp.Or(reply.Message, strings.TrimSpace(string(raw))), 300))
	if resp.StatusCode == http.StatusUnauthorized && e.keySetting != "" {
		text += ". The operator should check " + e.keySetting
	}
	return nil, statusError{resp.StatusCode, text}
}

// call exchanges JSON. Either side may be nil.
func (e endpoint) call(ctx context.Context, method, path string, in, out any) error {
	var body []byte
	if in != nil {
		var err error
		if body, err = json.Marshal(in); err != nil {
			return err
		}
	}
	resp, err := e.send(ctx, method, path, "application/json", bytes.NewReader(body), int64(len(body)))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, longestReply)).Decode(out); err != nil {
		return e.unreadable(err)
	}
	return nil
}

func (e endpoint) unreadable(err error) error {
	return fmt.Errorf("%s sent an answer that cannot be read: %w", e.service, err)
}
