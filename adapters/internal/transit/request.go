// Package transit is what adapters across a network share: how far a failed request got,
// whether a download is whole, and whether the platform accepts a token.
package transit

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"slices"
	"sync/atomic"

	"remora/internal/chat"
	"remora/internal/outage"
)

// unprocessed are the statuses by which a server, or Cloudflare before it, says that it did nothing.
var unprocessed = []int{http.StatusNotImplemented, http.StatusServiceUnavailable, 521, 522, 523, 525, 526}

// Post makes a request that shows a new message, and reports chat.Written. To a failure it adds how far the
// request got, judging by the HTTP status that statusOf finds in it, which is 0 if there was no answer to read.
func Post(ctx context.Context, request func(context.Context) error, statusOf func(error) int) error {
	var written atomic.Bool
	err := request(OnWritten(ctx, func() {
		written.Store(true)
		chat.ReportStage(ctx, chat.Written)
	}))
	if err == nil {
		return nil
	}
	status := statusOf(err)
	if status < http.StatusMultipleChoices && written.Load() || status >= http.StatusInternalServerError && !slices.Contains(unprocessed, status) {
		return &chat.SendError{Err: err, Reached: chat.Written}
	}
	return &chat.SendError{Err: err, Reached: chat.Unsent}
}

// OnWritten returns a context under which a request calls fn once all its body is on its way.
func OnWritten(ctx context.Context, fn func()) context.Context {
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{WroteRequest: func(info httptrace.WroteRequestInfo) {
		if info.Err == nil {
			fn()
		}
	}})
}

// Get starts a download. A status that may pass is an error, and the caller judges any other. The body fails
// if it is cut off: where only the connection's end marks the body's, that shows by the size that the file should have.
func Get(ctx context.Context, client *http.Client, address string, header http.Header, size int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	maps.Copy(request.Header, header)
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	if status := response.StatusCode; status >= http.StatusInternalServerError || status == http.StatusTooManyRequests || status == http.StatusRequestTimeout {
		response.Body.Close()
		return nil, &chat.SendError{Err: fmt.Errorf("the server answered %s", response.Status), RetryAfter: outage.Asked(response.Header)}
	}
	if response.ContentLength < 0 && response.ProtoMajor == 1 && len(response.TransferEncoding) == 0 {
		response.Body = &sized{response.Body, size}
	}
	return response, nil
}

type sized struct {
	io.ReadCloser
	left int64
}

func (s *sized) Read(p []byte) (int, error) {
	n, err := s.ReadCloser.Read(p)
	s.left -= int64(n)
	if errors.Is(err, io.EOF) && s.left > 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
