// Package ctxio lets a context end a long copy or a wait.
package ctxio

import (
	"context"
	"io"
	"time"
)

// Reader returns a reader of source that fails once ctx has ended. It does not interrupt a read that blocks.
func Reader(ctx context.Context, source io.Reader) io.Reader { return reader{ctx, source} }

type reader struct {
	ctx    context.Context
	source io.Reader
}

func (r reader) Read(p []byte) (int, error) {
	if err := r.ctx.Err(); err != nil {
		return 0, err
	}
	return r.source.Read(p)
}

// Sleep reports whether the time passed before ctx ended.
func Sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
