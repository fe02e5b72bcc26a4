package telegram

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"path/filepath"

	"github.com/go-telegram/bot/models"

	"remora/adapters/internal/transit"
	"remora/internal/chat"
	"remora/locales"
)

// Download implements chat.Adapter.
func (s *sender) Download(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	// A self-hosted server fetches the whole file before it answers.
	call, cancel := context.WithTimeout(ctx, transferTime(attachment.Size))
	defer cancel()
	var file models.File
	err := s.client.call(call, "getFile", url.Values{"file_id": {attachment.Ref}}, &file)
	switch refusal := refusalOf(err); {
	case refusal.says("file is too big"):
		s.downloadLimit.Store(cloudDownload)
		return nil, chat.ErrTooBig
	// The server says "temporarily unavailable" for its own 5xx and 429.
	case refusal.Code == http.StatusBadRequest && !refusal.says("temporarily unavailable", "logged out", "not from a bot api"):
		return nil, locales.Explain(refusal)
	case err != nil:
		return nil, &chat.SendError{Err: err, RetryAfter: refusal.retryAfter()}
	case !s.client.selfHosted() || !filepath.IsAbs(file.FilePath):
		return s.client.fetch(ctx, file.FilePath, max(file.FileSize, attachment.Size))
	}
	s.uploadLimit.Store(localUpload)
	content, err := os.Open(file.FilePath)
	if err != nil {
		// The path holds the token, so it is not shown.
		return nil, locales.New("telegram.no_shared_folder")
	}
	return content, nil
}

// fetch opens a file that getFile named.
func (c *client) fetch(ctx context.Context, path string, size int64) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base+"/file/bot"+c.token+"/"+(&url.URL{Path: path}).EscapedPath(), nil)
	if err != nil {
		return nil, bare(err)
	}
	resp, err := (&http.Client{Transport: c.http.Transport, Timeout: transferTime(size)}).Do(req)
	if err != nil {
		return nil, bare(err)
	}
	if resp.StatusCode == http.StatusOK {
		return transit.Whole(resp, size), nil
	}
	resp.Body.Close()
	if err := transit.Outage(resp); err != nil {
		return nil, err
	}
	return nil, locales.Explain(fmt.Errorf("the server answered %s", resp.Status))
}
