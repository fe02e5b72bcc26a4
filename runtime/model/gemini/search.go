package gemini

import (
	"context"
	"fmt"
	"strings"

	"remora/internal/websearch"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

type grounding struct {
	Queries []string `json:"webSearchQueries"`
	Chunks  []struct {
		Web *struct{ Title, URI string } `json:"web"`
	} `json:"groundingChunks"`
}

// search asks a model with Google Search. It is a request of its own, since the API will not mix that tool with the agent's.
func search(ctx context.Context, m model.Model, query string, _ int) (websearch.Findings, error) {
	req := prompt("Search the web and report briefly what you find on: "+query, nil)
	req.Tools = []tool{{Search: &struct{}{}}}
	var reply chunk
	if err := wire.Search(ctx, m, modelPath(m.Name)+":generateContent", req, &reply, "check GEMINI_API_KEY"); err != nil {
		return websearch.Findings{}, err
	}
	a := reply.answer()
	found := websearch.Findings{Answer: strings.TrimSpace(a.text), Usage: a.usage}
	if len(reply.Candidates) == 0 || len(reply.Candidates[0].Content.Parts) == 0 && a.ending != "STOP" {
		return found, fmt.Errorf("%s declined this search: %s", m.Provider.Title, a.ending)
	}
	sources := reply.Candidates[0].Grounding
	found.Searches = len(sources.Queries)
	for _, source := range sources.Chunks {
		if source.Web != nil {
			found.Hits = append(found.Hits, websearch.Hit{Title: source.Web.Title, URL: source.Web.URI})
		}
	}
	if len(found.Hits) == 0 && found.Answer != "" {
		found.Answer += "\n[No source backs this answer.]"
	}
	return found, nil
}
