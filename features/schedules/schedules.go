// Package schedules fires saved reminders, digests and prompts, and holds the
// commands that manage them: /schedules, /digest and /timezone.
package schedules

import (
	"context"
	"log/slog"

	"golang.org/x/sync/singleflight"

	"remora/features/digests/trending"
	"remora/internal/chat"
	"remora/runtime/access"
	"remora/runtime/billing"
	"remora/runtime/gate"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/runtime/outbox"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
)

const (
	// When thousands are due at once, only this many share a commit with the live chats.
	firingAtOnce    = 8
	summariesAtOnce = 4
)

// Parts are what schedules stand on and add to.
type Parts struct {
	Store    *store.Store
	Access   *access.Access
	Gate     *gate.Gate
	Models   *model.Router
	Money    *billing.Accounts
	Intake   *inbox.Intake
	Delivery *outbox.Sender
	Handlers map[store.Kind]scheduler.Handler
	Sources  *trending.Sources
	Log      *slog.Logger
}

type service struct {
	Parts
	firing, summarising limiter
	summaries           singleflight.Group
}

// Add wires schedules into a bot that has not started yet.
func Add(p Parts) {
	s := &service{Parts: p, firing: make(limiter, firingAtOnce), summarising: make(limiter, summariesAtOnce)}
	p.Handlers[KindSchedule] = s.handle
	tools.Provide(p.Gate.Services, p.Sources)
	// Digests are among what a wildcard lets people have; schedule_create refuses them prompts.
	p.Gate.GuestTools = append(p.Gate.GuestTools, "@schedule")
	p.Delivery.OnGone = append(p.Delivery.OnGone, s.gone)
	p.Intake.AddCommand(inbox.Command{Name: "digest", Order: 100, Handle: s.beginDigest})
	p.Intake.AddCommand(inbox.Command{Name: "schedules", Order: 110, Handle: showSchedules})
	p.Intake.AddCommand(inbox.Command{Name: "timezone", Order: 160, Handle: s.timezone})
	p.Intake.AddAction(digestAction, s.stepDigest)
	p.Intake.AddAction(listAction, changeSchedule)
	p.Intake.AddAction(zoneAction, s.stepZone)
}

type limiter chan struct{}

func (l limiter) do(ctx context.Context, fn func() error) error {
	select {
	case l <- struct{}{}:
		defer func() { <-l }()
		return fn()
	case <-ctx.Done():
		return ctx.Err()
	}
}

// place returns where a schedule's conversation is now, since a group can be renumbered.
func place(job Schedule, settings store.Chat) chat.Address {
	if settings.Home.Chat == "" {
		return job.At
	}
	return chat.Address{Platform: settings.Home.Platform, Chat: settings.Home.Chat, Thread: job.At.Thread}
}
