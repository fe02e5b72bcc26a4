// Package transit is what adapters across a network share: how far a failed request got,
// whether a download is whole, and whether the platform accepts a token.
package transit

import (
	"context"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"

	"remora/internal/chat"
)

// unprocessed are the statuses by which a server, or Cloudflare before it, says that it did nothing.
var unprocessed = []int{http.StatusNotImplemented, http.StatusServiceUnavailable, 521, 522, 523, 525, 526}

// Post follows a request that shows a new message.
type Post struct{ written atomic.Bool }

// Begin returns the context for such a request, which reports chat.Written.
func Begin(ctx context.Context) (context.Context, *Post) {
	p := &Post{}
	return OnWritten(ctx, func() {
		p.written.Store(true)
		chat.ReportStage(ctx, chat.Written)
	}), p
}

// OnWritten returns a context under which a request calls fn once all its body is on its way.
func OnWritten(ctx context.Context, fn func()) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) {
		if info.Err == nil {
			fn()
		}
	}})
}

// Reached says how far a request got that failed with a status, or with 0 if there was no answer to read.
func (p *Post) Reached(status int) chat.Stage {
	if status < http.StatusMultipleChoices && p.written.Load() || status >= http.StatusInternalServerError && !slices.Contains(unprocessed, status) {
		return chat.Written
	}
	return chat.Unsent
}
