package transit

import (
	"errors"
	"fmt"
	"io"
	"net/http"

	"remora/internal/chat"
	"remora/internal/outage"
)

// Outage returns an error if a download was answered with a status that may pass.
func Outage(response *http.Response) error {
	status := response.StatusCode
	if status < http.StatusInternalServerError && status != http.StatusTooManyRequests && status != http.StatusRequestTimeout {
		return nil
	}
	return &chat.SendError{Err: fmt.Errorf("the server answered %s", response.Status), RetryAfter: outage.Asked(response.Header)}
}

// Whole returns a download's body, which fails if it is cut off. Where only the
// connection's end marks the body's, that shows by the size that the file should have.
func Whole(response *http.Response, size int64) io.ReadCloser {
	if response.ContentLength >= 0 || response.ProtoMajor != 1 || len(response.TransferEncoding) > 0 {
		return response.Body
	}
	return &sized{response.Body, size}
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
