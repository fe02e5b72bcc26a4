package hosted

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/outage"
	"remora/internal/pricing"
	"remora/locales"
)

const (
	patience = 10 * time.Minute
	// largestReply bounds JSON, which may hold a picture or a short video.
	largestReply = 96 << 20
	// LargestFile bounds a result that is fetched by its address.
	LargestFile = 500 << 20
)

// ErrPassing is wrapped by failures that may be gone at the next try.
var ErrPassing = errors.New("a passing failure")

// client follows no redirect, which could carry a key elsewhere.
var client = &http.Client{Timeout: patience, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

func (m Model) failure(reason string) error {
	if m.Key != "" {
		reason = strings.ReplaceAll(reason, m.Key, "[secret]")
	}
	return locales.New("hosted.failed").With("Model", m.String()).With("Reason", chat.Clip(strings.Join(strings.Fields(reason), " "), 300))
}

type passing struct {
	error
	// asked is the wait that the provider asked for.
	asked time.Duration
	// refused means that an order was surely not taken up.
	refused bool
}

func (p passing) Unwrap() []error { return []error{p.error, ErrPassing} }

// Retryable returns a passing failure as an outage.Error if its order may be placed again: when the
// provider surely refused it or, with harmless, also when nobody can tell.
func Retryable(err error, harmless bool) error {
	if p, ok := errors.AsType[passing](err); ok && (p.refused || harmless) {
		return outage.Error{Err: err, Asked: p.asked}
	}
	return err
}

// do sends a request with the key to the provider's own host.
func (m Model) do(ctx context.Context, method, address, contentType string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, m.failure(err.Error())
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	switch {
	case m.Key == "":
	case m.Provider == Gemini:
		req.Header.Set("X-Goog-Api-Key", m.Key)
	case m.Provider == Fal:
		req.Header.Set("Authorization", "Key "+m.Key)
	default:
		req.Header.Set("Authorization", "Bearer "+m.Key)
	}
	sent, cause := client.Do(req)
	resp, err := m.checked(sent, cause)
	// Only a POST orders anything: a result that cannot be fetched has still been paid for.
	switch {
	case err == nil || method != http.MethodPost:
		return resp, err
	case cause != nil:
		return nil, pricing.Unsent(cause, passing{error: m.failure(cause.Error()), refused: !pricing.Billed(pricing.Unsent(cause, err))})
	}
	if p, ok := errors.AsType[passing](err); ok {
		p.refused = sent.StatusCode == http.StatusTooManyRequests || sent.StatusCode == http.StatusServiceUnavailable
		err = p
	}
	return nil, pricing.Refused(sent.StatusCode, err)
}

func (m Model) checked(resp *http.Response, err error) (*http.Response, error) {
	if err != nil {
		return nil, passing{error: m.failure(err.Error())}
	}
	if resp.StatusCode < http.StatusBadRequest {
		return resp, nil
	}
	defer resp.Body.Close()
	raw, _ := io.ReadAll(io.LimitReader(resp.Body, 16<<10))
	var reply struct {
		Error  problem `json:"error"`
		Detail problem `json:"detail"`
	}
	_ = json.Unmarshal(raw, &reply)
	err = m.failure(fmt.Sprintf("%s. %s", resp.Status, cmp.Or(reply.Error, reply.Detail)))
	// A job that is paid for is worth asking after, whatever the quota.
	if failure, ok := errors.AsType[outage.Error](outage.Answered(resp, raw, err)); ok || resp.StatusCode == http.StatusTooManyRequests && resp.Request.Method != http.MethodPost {
		err = passing{error: err, asked: failure.Asked}
	}
	return nil, err
}

// problem is an error's text, which providers give as a string or inside an object.
type problem string

func (p *problem) UnmarshalJSON(raw []byte) error {
	var object struct{ Message string }
	if json.Unmarshal(raw, (*string)(p)) != nil {
		_ = json.Unmarshal(raw, &object)
		*p = problem(cmp.Or(object.Message, string(raw)))
	}
	return nil
}

func (m Model) exchange(ctx context.Context, method, address, contentType string, body io.Reader, reply any) error {
	resp, err := m.do(ctx, method, address, contentType, body)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(io.LimitReader(resp.Body, largestReply)).Decode(reply); err != nil {
		return passing{error: m.failure("its answer could not be read: " + err.Error())}
	}
	return nil
}

func (m Model) get(ctx context.Context, address string, reply any) error {
	return m.exchange(ctx, http.MethodGet, address, "", nil, reply)
}

func (m Model) post(ctx context.Context, path string, request, reply any) error {
	raw, err := json.Marshal(request)
	if err != nil {
		return err
	}
	return m.exchange(ctx, http.MethodPost, m.URL+path, "application/json", bytes.NewReader(raw), reply)
}

// postForm leaves out empty fields and files.
func (m Model) postForm(ctx context.Context, path string, fields map[string]string, files map[string]*Media, reply any) error {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	for name, value := range fields {
		if value != "" {
			_ = form.WriteField(name, value) // a buffer takes every write
		}
	}
	for name, file := range files {
		if file != nil {
			// Servers tell a file's type by its name, so that comes from its bytes.
			part, _ := form.CreatePart(textproto.MIMEHeader{
				"Content-Disposition": {multipart.FileContentDisposition(name, name+"."+file.Format)}, "Content-Type": {file.MIME()},
			})
			_, _ = part.Write(file.Data)
		}
	}
	_ = form.Close()
	return m.exchange(ctx, http.MethodPost, m.URL+path, form.FormDataContentType(), &body, reply)
}

func (m Model) owns(address string) bool {
	target, err := url.Parse(address)
	base, _ := url.Parse(m.URL)
	return err == nil && target.Scheme == base.Scheme && target.Host == base.Host
}

// open fetches a result. The key goes only to the provider's own host.
func (m Model) open(ctx context.Context, address string) (io.ReadCloser, error) {
	if m.owns(address) {
		resp, err := m.do(ctx, http.MethodGet, address, "", nil)
		if err != nil {
			return nil, err
		}
		next, err := resp.Location()
		if err != nil {
			return http.MaxBytesReader(nil, resp.Body, LargestFile), nil
		}
		resp.Body.Close()
		address = next.String()
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, m.failure(err.Error())
	}
	resp, err := m.checked(m.Results.Do(req)) //nolint:bodyclose // The caller closes it.
	if err != nil {
		return nil, err
	}
	return http.MaxBytesReader(nil, resp.Body, LargestFile), nil
}

func held(data []byte) io.ReadCloser { return io.NopCloser(bytes.NewReader(data)) }
