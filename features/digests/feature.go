// Package digests tells a chat what is trending: what it has not been sent yet, each story
// once, with what is new or rising marked. It has /digest and social_trending.
// A digest is saved and fired as a schedule; Service is the schedules' Digests.
package digests

import (
	"context"

	"golang.org/x/sync/semaphore"
	"golang.org/x/sync/singleflight"

	"remora/features/digests/trending"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/tools"
)

// Download fetches one video into the workspace, with no retry, as social_download would.
type Download func(ctx context.Context, env *tools.Env, url string) (tools.Result, error)

// Service is safe for concurrent use.
type Service struct {
	engine   *engine.Engine
	sources  *trending.Sources
	download Download

	summarising *semaphore.Weighted
	summaries   singleflight.Group
}

// New builds the feature. Its settings are those of the sources.
func New(e *engine.Engine, sources *trending.Sources, download Download) *Service {
	return &Service{engine: e, sources: sources, download: download, summarising: semaphore.NewWeighted(summariesAtOnce)}
}

// Feature returns what digests add to the bot.
func (s *Service) Feature() engine.Feature {
	return engine.Feature{
		Bundle:     tools.Bundle{Tools: []*tools.Tool{s.trendingTool()}},
		GuestTools: []string{"@social"},
		Commands:   []inbox.Command{{Name: "digest", Order: 100, Handle: s.beginWizard}},
		Actions:    map[string]inbox.Handler{wizardAction: s.stepWizard},
	}
}
