// Package websearch is what the web_search tool and the providers that search have in common.
package websearch

import (
	"context"

	"remora/internal/doctor"
	"remora/internal/transcript"
)

// Engine is the search service that the operator has configured.
type Engine struct {
	// Model is its name among the prices.
	Model string
	// Search is nil if none is configured. Missing then names the variables that would turn one on.
	Search  func(ctx context.Context, query string, count int) (Findings, error)
	Missing string
	Check   doctor.Check
}

// Findings are the result of a search.
type Findings struct {
	Answer string
	Hits   []Hit
	Usage  transcript.Usage
	// Searches is how many were billed, if more than one may be.
	Searches int
}

// Hit is one page that was found.
type Hit struct{ Title, URL, Content string }
