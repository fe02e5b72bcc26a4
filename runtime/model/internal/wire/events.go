package wire

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"strings"

	"remora/runtime/model"
)

const largestEvent = 32 << 20

// API is a service in OpenAI's style: a bearer key, JSON in, server-sent events out.
type API struct {
	model.Endpoint
	client *http.Client
}

// NewAPI returns the service at an endpoint.
func NewAPI(at model.Endpoint) API { return API{at, NewClient(at)} }

// Call posts body, or gets path if body is nil, and passes each event's data to
// take until that is done. A plain JSON reply counts as one event. The data is valid only during take.
func (a API) Call(ctx context.Context, path string, body any, take func(data []byte) (done bool, err error)) error {
	method, payload := http.MethodGet, []byte(nil)
	if body != nil {
		var err error
		if payload, err = json.Marshal(body); err != nil {
			return err
		}
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(ctx, method, a.URL+path, bytes.NewReader(payload))
	if err != nil {
		return err
	}
	req.Header.Set("Content-Type", "application/json")
	if a.Key != "" {
		req.Header.Set("Authorization", "Bearer "+a.Key)
	}
	resp, err := a.client.Do(req)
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
	lines := bufio.NewScanner(resp.Body)
	lines.Buffer(nil, largestEvent)
	for lines.Scan() {
		data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:"))
		if data = bytes.TrimSpace(data); !ok || len(data) == 0 {
			continue
		}
		if done, err := take(data); done || err != nil {
			return err
		}
	}
	return lines.Err()
}
