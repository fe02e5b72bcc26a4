// Package searxng searches the web with the operator's own SearXNG, which has no key.
package searxng

import (
	"context"
	"encoding/json"
	"fmt"
	"net/url"

	"remora/internal/setting"
	"remora/internal/websearch"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// Settings turn the provider on.
type Settings struct {
	URL setting.URL `env:"SEARXNG_URL" group:"Web" example:"http://127.0.0.1:8888" help:"Web search by a SearXNG that has json in its search.formats."`
}

// New describes the provider.
func New(s Settings) model.Provider {
	at := model.Endpoint{URL: string(s.URL), URLVariable: "SEARXNG_URL", KeyOptional: true}
	return model.Provider{Name: "searxng", Title: "SearXNG", Endpoint: at, Search: search}
}

func search(ctx context.Context, m model.Model, query string, _ int) (websearch.Findings, error) {
	var reply struct {
		Results []websearch.Hit
		Silent  []json.RawMessage `json:"unresponsive_engines"`
	}
	values := url.Values{"q": {query}, "format": {"json"}}
	err := wire.Search(ctx, m, "/search?"+values.Encode(), nil, &reply, "add json to search.formats in its settings.yml")
	if err == nil && len(reply.Results) == 0 && len(reply.Silent) > 0 {
		err = fmt.Errorf("%s found nothing, but %d of its engines did not answer; try again later", m.Provider.Title, len(reply.Silent))
	}
	return websearch.Findings{Hits: reply.Results}, err
}
