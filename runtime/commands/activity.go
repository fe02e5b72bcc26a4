package commands

import (
	"context"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const activityShown = 15

func showActivity(ctx context.Context, t *inbox.Turn) error {
	var acts []store.Entry[store.ActivityEntry]
	if err := t.View(ctx, func(tx *store.Tx) { acts = store.Activity.Newest(tx, "", activityShown) }); err != nil {
		return err
	}
	if len(acts) == 0 {
		t.Say(locales.New("activity.none"))
		return nil
	}
	zone, err := time.LoadLocation(t.Settings.Zone)
	if err != nil {
		zone = time.UTC
	}
	lines := []string{locales.New("activity.heading").With("Zone", zone.String()).Markdown(t.Language()) + "\n"}
	for _, entry := range slices.Backward(acts) {
		act := entry.Value
		step := chat.Step{Tool: act.Tool, Args: chat.Summarize(t.Mask(act.Args)), State: act.State}
		lines = append(lines, "- "+act.At.In(zone).Format("01-02 15:04")+" "+step.Markdown())
	}
	t.Show(strings.Join(lines, "\n"))
	return nil
}
