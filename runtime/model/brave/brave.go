// Package brave searches the web with Brave Search.
package brave

import (
	"context"
	"html"
	"net/url"
	"strconv"

	"remora/internal/setting"
	"remora/internal/websearch"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// Settings turn the provider on.
type Settings struct {
	Key string      `env:"BRAVE_API_KEY" group:"Web" help:"Web search by Brave."`
	URL setting.URL `env:"BRAVE_BASE_URL" envDefault:"https://api.search.brave.com" help:"The address of Brave Search."`
}

// New describes the provider.
func New(s Settings) model.Provider {
	at := model.Endpoint{URL: string(s.URL), Key: s.Key, KeyVariable: "BRAVE_API_KEY", KeyHeader: "X-Subscription-Token"}
	return model.Provider{Name: "brave", Title: "Brave", Endpoint: at, Search: search}
}

func search(ctx context.Context, m model.Model, query string, count int) (found websearch.Findings, err error) {
	var reply struct {
		Web struct {
			Results []struct{ Title, URL, Description string }
		}
	}
	values := url.Values{"q": {query}, "count": {strconv.Itoa(count)}, "text_decorations": {"false"}}
	err = wire.Search(ctx, m, "/res/v1/web/search?"+values.Encode(), nil, &reply, "check BRAVE_API_KEY")
	for _, r := range reply.Web.Results {
		found.Hits = append(found.Hits, websearch.Hit{Title: html.UnescapeString(r.Title), URL: r.URL, Content: html.UnescapeString(r.Description)})
	}
	return found, err
}
