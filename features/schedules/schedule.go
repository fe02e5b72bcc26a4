// Package schedules holds the tools that save reminders, digests and prompts for later.
package schedules

import (
	"context"
	"fmt"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/store"
	"remora/tools"
)

const mailingLife = 48 * time.Hour

func init() {
	tools.RegisterCapability(tools.Capability{Name: "schedule", Summary: "reminders, recurring trend digests, tasks for later", Brief: brief})
}

// brief tells the model of the latest reminder or digest, which was sent without it.
func brief(ctx context.Context, env *tools.Env) string {
	var mailing Mailing
	_ = env.Records.View(ctx, func(tx *store.Tx) error {
		mailing, _ = Mailings.Get(tx, env.Conversation)
		return nil
	})
	// After /new the conversation is no longer marked, so a digest stays out of it.
	if time.Since(mailing.At) > mailingLife || mailing.Outside && !env.Outside {
		return ""
	}
	return "[A schedule sent the user this:]\n> " + strings.ReplaceAll(chat.Clip(strings.TrimSpace(mailing.Text), 6000), "\n", "\n> ")
}

// describeForModel is a line for the model, in the chat's own calendar so that it can be passed on.
func describeForModel(id string, job Schedule, settings store.Chat) string {
	var parts []string
	for _, line := range Describe(job, settings) {
		parts = append(parts, line.Plain(settings.Language))
	}
	if !job.Paused && !job.Next.IsZero() {
		parts = append(parts, job.Next.In(Zone(job, settings)).Format(time.RFC3339))
	}
	return fmt.Sprintf("%s · id %s", strings.Join(parts, " · "), id)
}
