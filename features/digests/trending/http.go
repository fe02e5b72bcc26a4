package trending

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/url"
	"strconv"

	"remora/internal/setting"
	"remora/locales"
)

const largestReply = 10 << 20

var (
	errEmpty      = locales.New("trending.empty")
	errUnreadable = locales.New("trending.unreadable")
)

// get also returns where the redirects ended. It takes headers as names and values in turn.
// Its errors never quote the address, which may hold a secret.
func get(ctx context.Context, client *http.Client, address string, headers ...string) ([]byte, *url.URL, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, nil, locales.New("trending.bad_feed")
	}
	req.Header.Set("User-Agent", "Remora (digest reader)")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	reply, err := client.Do(req)
	if err != nil {
		return nil, nil, unreachable(err)
	}
	defer reply.Body.Close()
	switch status := strconv.Itoa(reply.StatusCode); reply.StatusCode {
	case http.StatusOK:
	case http.StatusUnauthorized, http.StatusPaymentRequired, http.StatusForbidden:
		return nil, nil, locales.New("trending.denied").With("Status", status)
	case http.StatusTooManyRequests:
		return nil, nil, locales.New("trending.limited")
	default:
		return nil, nil, locales.New("trending.status").With("Status", status)
	}
	body, err := io.ReadAll(io.LimitReader(reply.Body, largestReply+1))
	switch {
	case err != nil:
		return nil, nil, unreachable(err)
	case len(body) > largestReply:
		return nil, nil, locales.New("trending.huge").With("Limit", "10 MB")
	case len(bytes.TrimSpace(body)) == 0:
		return nil, nil, errEmpty
	}
	return body, reply.Request.URL, nil
}

func unreachable(err error) error {
	if refusal, ok := errors.AsType[locales.Text](err); ok {
		return refusal
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return locales.New("trending.no_host")
	}
	return locales.New("trending.unreachable")
}

func (s *Sources) getJSON(ctx context.Context, base setting.URL, path string, into any, headers ...string) error {
	body, _, err := get(ctx, s.client, string(base)+path, headers...)
	if err == nil && json.Unmarshal(body, into) != nil {
		return errUnreadable
	}
	return err
}

// count is a figure that services send as a number or as a string.
type count int64

func (c *count) UnmarshalJSON(raw []byte) error {
	n, _ := strconv.ParseFloat(string(bytes.Trim(raw, `"`)), 64)
	*c = count(n)
	return nil
}
