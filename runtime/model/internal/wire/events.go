package wire

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	"remora/runtime/model"
)

const (
	largestEvent = 32 << 20
	// largestReply ends a stream that has no end, as from a local model that repeats itself.
	largestReply = 64 << 20
)

// Stream posts body, or gets path if body is nil, and passes each server-sent event's data to take
// until that is done. A plain JSON reply counts as one event. The data is valid only during take.
func Stream(ctx context.Context, at model.Endpoint, path string, body any, take func(data []byte) (done bool, err error)) error {
	req, err := newRequest(ctx, at, "", at.URL+path, body)
	if err != nil {
		return err
	}
	client := http.Client{Transport: watchdog{cmp.Or(at.Patience, usualPatience)}}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "application/json") {
		data, err := io.ReadAll(io.LimitReader(resp.Body, largestEvent))
		if err == nil {
			_, err = take(data)
		}
		return err
	}
	stream := &io.LimitedReader{R: resp.Body, N: largestReply}
	err = readEvents(stream, take)
	if stream.N == 0 {
		return &model.Error{Fault: model.Unavailable, Detail: fmt.Sprintf("the reply passed the limit of %d MiB", largestReply>>20)}
	}
	return err
}

func readEvents(stream io.Reader, take func(data []byte) (done bool, err error)) error {
	lines := bufio.NewScanner(stream)
	lines.Buffer(nil, largestEvent)
	// Gemini ends a stream that fails with a bare error object, over several lines.
	var bare []byte
	for lines.Scan() && len(bare) < largestEvent {
		if bare != nil || bytes.HasPrefix(lines.Bytes(), []byte("{")) {
			bare = append(bare, lines.Bytes()...)
			continue
		}
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		data = bytes.TrimSpace(data)
		if !ok || len(data) == 0 {
			continue
		}
		if done, err := take(data); err != nil {
			// The last line of a stream that broke is incomplete, which is not the cause.
			return cmp.Or(lines.Err(), err)
		} else if done {
			return nil
		}
	}
	if json.Valid(bare) {
		_, err := take(bare)
		return err
	}
	return lines.Err()
}
