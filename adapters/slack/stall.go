package slack

import (
	"context"
	"errors"
	"io"
	"time"
)

// longestStall is how long a file may stand still. One that moves has no time limit.
const longestStall = 2 * time.Minute

var errStalled = errors.New("the transfer stalled")

// transfer is a file's content on its way. Its context ends when nothing is read for too long.
type transfer struct {
	io.Reader
	timer  *time.Timer
	cancel context.CancelCauseFunc
}

func beginTransfer(ctx context.Context) (context.Context, *transfer) {
	ctx, cancel := context.WithCancelCause(ctx)
	return ctx, &transfer{timer: time.AfterFunc(longestStall, func() { cancel(errStalled) }), cancel: cancel}
}

func (t *transfer) Read(p []byte) (int, error) {
	t.timer.Reset(longestStall)
	return t.Reader.Read(p)
}

// Close ends the transfer's request.
func (t *transfer) Close() error {
	t.timer.Stop()
	t.cancel(nil)
	return nil
}
