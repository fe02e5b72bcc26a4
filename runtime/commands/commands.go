// Package commands holds the chat commands that every bot has, a file each.
package commands

import (
	"context"
	"strings"

	"remora/internal/chat"
	"remora/internal/profile"
	"remora/locales"
	"remora/runtime/intake"
	"remora/store"
)

// Add registers the commands.
func Add(in *intake.Intake, profiles *profile.Set) {
	in.AddCommand(intake.Command{Name: "start", Order: 0, Handle: func(_ context.Context, t *intake.Turn) error {
		t.Say(locales.New("start.welcome"))
		return nil
	}})
	in.AddCommand(intake.Command{Name: "help", Order: 10, Handle: func(_ context.Context, t *intake.Turn) error {
		lines := []string{locales.New("help.heading").Markdown(t.Language()) + "\n"}
		for _, command := range in.Commands(t.Language()) {
			lines = append(lines, "- /"+command.Name+" — "+chat.Escape(command.Description))
		}
		t.Show(strings.Join(lines, "\n"))
		return nil
	}})
	in.AddCommand(intake.Command{Name: "new", Order: 20, Handle: post(store.EventReset)})
	// The inbox lets /stop overtake the queue; it is listed here for the menu.
	in.AddCommand(intake.Command{Name: "stop", Order: 30, Handle: post(store.EventStop)})
	addUndo(in)
	addMode(in, profiles)
	addProfile(in, profiles)
	addLanguage(in)
	addFiles(in)
	in.AddCommand(intake.Command{Name: "activity", Order: 120, Handle: showActivity})
}

func post(kind store.EventKind) intake.Handler {
	return func(_ context.Context, t *intake.Turn) error {
		t.Post(store.Event{Kind: kind})
		return nil
	}
}
