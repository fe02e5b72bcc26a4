package wire

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"remora/runtime/model"
)

const (
	usualPatience = 3 * time.Minute
	// drainTimeout is how long a finished stream gets to end, so that its connection can be reused.
	drainTimeout = 250 * time.Millisecond
)

// watchdog is a transport that gives up on silence, and whose every reply but a success
// is a *model.Error. So no redirect is followed, which could carry the key elsewhere.
type watchdog struct{ patience time.Duration }

func (t watchdog) RoundTrip(req *http.Request) (*http.Response, error) {
	ctx, cancel := context.WithCancelCause(req.Context())
	timer := time.AfterFunc(t.patience, func() {
		cancel(&model.Error{Fault: model.Unavailable, Detail: fmt.Sprintf("nothing arrived for %s", t.patience)})
	})
	resp, err := transport.RoundTrip(req.WithContext(ctx))
	if err != nil {
		err = cmp.Or[error](context.Cause(ctx), &model.Error{Fault: model.Unreachable, Detail: err.Error()})
		timer.Stop()
		cancel(nil)
		return nil, err
	}
	resp.Body = &watchedBody{ReadCloser: resp.Body, ctx: ctx, cancel: cancel, timer: timer, patience: t.patience}
	if resp.StatusCode/100 == 2 && !strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") {
		return resp, nil
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	return nil, refusal(resp, body)
}

// watchedBody is a body that is abandoned when it falls silent.
type watchedBody struct {
	io.ReadCloser
	ctx      context.Context
	cancel   context.CancelCauseFunc
	timer    *time.Timer
	patience time.Duration
}

func (w *watchedBody) Read(p []byte) (int, error) {
	w.timer.Reset(w.patience)
	n, err := w.ReadCloser.Read(p)
	if err == nil || errors.Is(err, io.EOF) {
		return n, err
	}
	return n, cmp.Or(context.Cause(w.ctx), err)
}

func (w *watchedBody) Close() error {
	w.timer.Reset(drainTimeout)
	_, _ = io.CopyN(io.Discard, w.ReadCloser, 4<<10)
	w.timer.Stop()
	defer w.cancel(nil)
	return w.ReadCloser.Close()
}
