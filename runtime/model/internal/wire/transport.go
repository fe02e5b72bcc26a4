// Package wire holds what the providers share: HTTP, event streams, the sorting
// of failures, and schemas.
package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"time"

	"remora/runtime/model"
)

const (
	usualPatience = 3 * time.Minute
	// lingering is how long a finished stream gets to end, so that its connection can be reused.
	lingering = 250 * time.Millisecond
)

// newClient returns a client that gives up on silence, and whose every reply but
// a success is a *model.Error. It follows no redirect, which could carry the key elsewhere.
func newClient(at model.Endpoint) *http.Client {
	return &http.Client{Transport: &transport{
		patience: cmp.Or(at.Patience, usualPatience),
		next: &http.Transport{
			Proxy:               http.ProxyFromEnvironment,
			DialContext:         (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
			TLSHandshakeTimeout: 10 * time.Second,
			ForceAttemptHTTP2:   true,
			// Without pings, every call on a dead HTTP/2 connection would stall in turn.
			HTTP2:               &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
			MaxIdleConnsPerHost: 1024,
			IdleConnTimeout:     time.Minute,
		},
	}}
}

type transport struct {
	next     http.RoundTripper
	patience time.Duration
}

func (t *transport) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(t.patience, func() {
		cancel(&model.Error{Fault: model.Unavailable, Detail: fmt.Sprintf("nothing arrived for %s", t.patience)})
	})
	resp, err := t.next.RoundTrip(req.WithContext(ctx))
	if err != nil {
		err = cmp.Or[error](context.Cause(ctx), &model.Error{Fault: model.Unreachable, Detail: err.Error()})
		timer.Stop()
		cancel(nil)
		return nil, err
	}
	resp.Body = &watched{ReadCloser: resp.Body, ctx: ctx, cancel: cancel, timer: timer, patience: t.patience}
	if resp.StatusCode/100 == 2 && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return nil, refusal(resp, body)
}

// watched is a body that is abandoned when it falls silent.
type watched struct {
	io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func (w *watched) Read(p []byte) (int, error) {
	w.timer.Reset(w.patience)
	n, err := w.ReadCloser.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, cmp.Or(context.Cause(w.ctx), err)
}

func (w *watched) Close() error {
	w.timer.Reset(lingering)
	_, _ = io.CopyN(io.Discard, w.ReadCloser, 4<<10)
	w.timer.Stop()
	defer w.cancel(nil)
	return w.ReadCloser.Close()
}
