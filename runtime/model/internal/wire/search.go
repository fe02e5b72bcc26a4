package wire

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/netguard"
	"remora/internal/outage"
	"remora/internal/pricing"
	"remora/runtime/model"
)

const (
	searchTimeout  = 30 * time.Second
	largestResults = 3_000_000
	mostRedirects  = 10
)

// Search gets a path, or posts a body to it, and decodes the answer. If the service
// refuses the key, the error says that "the operator should" do as whenRefused says.
func Search(ctx context.Context, m model.Model, path string, body, reply any, whenRefused string) error {
	ctx, cancel := context.WithTimeoutCause(ctx, searchTimeout, fmt.Errorf("no complete answer came within %v", searchTimeout))
	defer cancel()
	req, err := newRequest(ctx, m.Provider.Endpoint, "", m.Provider.URL+path, body)
	if err != nil {
		return err
	}
	req.Header.Set("Accept", "application/json")
	req.Header.Set("User-Agent", netguard.UserAgent)
	// Of the headers that may carry a key, the client keeps only Authorization from other hosts by itself.
	client := http.Client{CheckRedirect: func(next *http.Request, via []*http.Request) error {
		if next.URL.Host != req.URL.Host {
			next.Header.Del(m.Provider.KeyHeader)
		}
		if len(via) >= mostRedirects {
			return fmt.Errorf("stopped after %d redirects", mostRedirects)
		}
		return nil
	}}
	var raw []byte
	resp, err := client.Do(req)
	if err == nil {
		defer resp.Body.Close()
		raw, err = io.ReadAll(io.LimitReader(resp.Body, largestResults))
	}
	switch name := m.Provider.Title; {
	case err != nil && len(raw) == 0:
		err = netguard.Unreachable(req.URL.Host, cmp.Or(context.Cause(ctx), err))
		return pricing.Unsent(err, outage.Error{Err: err})
	case resp.StatusCode == http.StatusUnauthorized, resp.StatusCode == http.StatusForbidden,
		resp.StatusCode == http.StatusBadRequest && bytes.Contains(raw, []byte("API_KEY_INVALID")): // Gemini's way
		return pricing.Refused(resp.StatusCode, fmt.Errorf("%s refused the search; the operator should %s", name, whenRefused))
	case resp.StatusCode != http.StatusOK:
		text := strings.Join(strings.Fields(strings.ToValidUTF8(string(raw), "\uFFFD")), " ")
		err = fmt.Errorf("%s answered %d: %s", name, resp.StatusCode, chat.Clip(text, 300))
		return pricing.Refused(resp.StatusCode, outage.Answered(resp, raw, err))
	case json.Unmarshal(raw, reply) != nil:
		return fmt.Errorf("%s's answer is not search results; the operator should check its address", name)
	}
	return nil
}
