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

// A try that fails later than this was getting somewhere, so that time is not the outage's.
const longestFailure = 2 * time.Minute

// progress is what a download saves between its tries.
type progress struct {
	Wait outage.Wait `json:"wait"`
	// Have and Told hold, for each file that has come, its key and its line for the model.
	Have []string `json:"have,omitempty"`
	Told []string `json:"told,omitempty"`
	// once is for a download that is an extra, and not worth a wait.
	once bool
}

// postpone returns the wait before the next try, or nil if there is to be none.
// The step card shows it, with its Stop button.
func (p *progress) postpone(ctx context.Context, env *tools.Env, link *url.URL, began time.Time, missed []error) (*tools.Wait, error) {
	if p.once || !slices.ContainsFunc(missed, download.Passing) {
		return nil, nil
	}
	status, asked := locales.New("transit.site_down"), time.Duration(0)
	if slices.ContainsFunc(missed, download.ErrBusy.Is) {
		status, asked = locales.New("transit.site_busy"), tools.Service[Downloads](env.Services).Asked(ctx, link)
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
