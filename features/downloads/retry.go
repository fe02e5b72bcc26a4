package downloads

import (
	"context"
	"encoding/json"
	"net/url"
	"slices"
	"time"

	"remora/features/downloads/download"
	"remora/internal/outage"
	"remora/locales"
	"remora/tools"
)

// At most this much of a failed try counts as outage; one that took longer was making progress.
const longestFailure = 2 * time.Minute

// retryState is what a download saves between its tries.
type retryState struct {
	Wait outage.Wait `json:"wait"`
	// Have and Told hold, for each file that has come, its key and its line for the model.
	Have []string `json:"have,omitempty"`
	Told []string `json:"told,omitempty"`
	// once is for a download that is an extra, and not worth a wait.
	once bool
}

// postpone returns the wait before the next try, or nil if there is to be none.
// The step card shows it, with its Stop button.
func (s *Service) postpone(ctx context.Context, env *tools.Env, p *retryState, link *url.URL, began time.Time, missed []error) (*tools.Wait, error) {
	if p.once || !slices.ContainsFunc(missed, download.IsTemporary) {
		return nil, nil
	}
	status, asked := locales.New("transit.site_down"), time.Duration(0)
	if slices.ContainsFunc(missed, download.ErrBusy.Is) {
		status, asked = locales.New("transit.site_busy"), s.RetryAfter(ctx, link)
	}
	if time.Since(began) > longestFailure {
		began = time.Now().Add(-longestFailure)
	}
	if !env.TriesAgain(&p.Wait, began, asked) {
		return nil, nil
	}
	p.Wait.Tell()
	if !p.Wait.Told {
		status = locales.New("download.looking")
	}
	state, err := json.Marshal(p)
	return &tools.Wait{Until: p.Wait.Until, State: string(state), Status: status}, err
}
