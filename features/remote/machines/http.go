package machines

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net"
	"net/http"
	"net/url"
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

// refusal is an answer other than success.
type refusal struct {
	status int
	text   string
}

func (r refusal) Error() string { return r.text }

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	r, _ := errors.AsType[refusal](err)
	return r.status
}

// uncertain reports whether a failed request may yet take effect.
func uncertain(err error) bool {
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
	if body != nil {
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
	return nil, refusal{resp.StatusCode, text}
}

// call exchanges JSON. Either side may be nil.
func (e endpoint) call(ctx context.Context, method, path string, in, out any) error {
	var body io.Reader
	var size int64
	if in != nil {
		raw, err := json.Marshal(in)
		if err != nil {
			return err
		}
		body, size = bytes.NewReader(raw), int64(len(raw))
	}
	resp, err := e.send(ctx, method, path, "application/json", body, size)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if out == nil {
		return nil
	}
	if err := json.NewDecoder(io.LimitReader(resp.Body, longestReply)).Decode(out); err != nil {
		return e.garbled(err)
	}
	return nil
}

func (e endpoint) garbled(err error) error {
	return fmt.Errorf("%s sent an answer that cannot be read: %w", e.service, err)
}

// files moves files by the routes that both services have: a form up and raw bytes down.
type files struct {
	endpoint
	up, down string
}

func (f files) Put(ctx context.Context, path string, content io.Reader, size int64) error {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	if _, err := form.CreateFormFile("file", "file"); err != nil {
		return err
	}
	head := frame.Len()
	if err := form.Close(); err != nil {
		return err
	}
	body := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), io.LimitReader(content, size), bytes.NewReader(frame.Bytes()[head:]))
	resp, err := f.send(ctx, http.MethodPost, f.up+"?path="+url.QueryEscape(path), form.FormDataContentType(), body, int64(frame.Len())+size)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

func (f files) Get(ctx context.Context, path string) (io.ReadCloser, int64, error) {
	resp, err := f.send(ctx, http.MethodGet, f.down+"?path="+url.QueryEscape(path), "", nil, 0)
	if err != nil {
		return nil, 0, err
	}
	return resp.Body, resp.ContentLength, nil
}
