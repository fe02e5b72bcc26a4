package web

import (
	"context"
	"fmt"
	"strings"

	"remora/internal/chat"
	"remora/internal/outage"
	"remora/internal/pricing"
	"remora/internal/transcript"
	"remora/internal/websearch"
	"remora/tools"
)

type searchInput struct {
	Query string `json:"query" min:"1" max:"400"`
	Count int    `json:"count,omitempty" default:"5" min:"1" max:"20"`
}

func (s *service) searchTool() *tools.Tool {
	return tools.New(tools.Spec[searchInput]{
		Name: "web_search", Capability: "web", Repeatable: true, TextUse: tools.TextToProvider,
		Description: "Search the web; gives titles, links and excerpts.",
		Run:         s.webSearch,
	})
}

func (s *service) webSearch(ctx context.Context, env *tools.Env, in searchInput) (tools.Result, error) {
	if s.engine.Search == nil {
		return tools.Result{}, fmt.Errorf("web search is not configured: the operator can set %s; fetch_page works without", s.engine.Missing)
	}
	var found websearch.Findings
	result := tools.Result{Text: "No results."}
	err := outage.Outlast(ctx, func() error {
		paid, err := env.Till().Buy(ctx, pricing.Order{Model: s.engine.Model, Unit: pricing.Searches, Count: 1}, func(order *pricing.Order) (_ transcript.Usage, err error) {
			found, err = s.engine.Search(ctx, in.Query, in.Count)
			order.Count = float64(max(1, found.Searches))
			return found.Usage, err
		})
		result.Usage.Add(paid)
		return err
	})
	if err != nil {
		return result, err
	}
	var blocks []string
	if found.Answer != "" {
		blocks = append(blocks, found.Answer)
	}
	oneLine := func(text string, most int) string { return chat.Clip(strings.Join(strings.Fields(text), " "), most) }
	for i, hit := range found.Hits[:min(len(found.Hits), in.Count)] {
		blocks = append(blocks, joinLines(fmt.Sprintf("%d. %s", i+1, oneLine(hit.Title, 200)), oneLine(hit.URL, 2000), oneLine(hit.Content, 600)))
	}
	if len(blocks) > 0 {
		result.Text, result.Outside = strings.Join(blocks, "\n\n"), true
	}
	return result, nil
}
