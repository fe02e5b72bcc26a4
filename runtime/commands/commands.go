// Package commands holds the chat commands that every bot has, a file each.
package commands

import (
	"context"
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/store"
)

// Add registers the commands.
func Add(in *inbox.Intake, profiles *profile.Set, router *model.Router) {
	in.AddCommand(inbox.Command{Name: "start", Order: 0, Handle: func(_ context.Context, t *inbox.Turn) error {
		welcome := locales.New("start.welcome")
		if len(router.Order) == 0 {
			welcome = locales.New("start.no_model")
		}
		t.Say(welcome)
		return nil
	}})
	in.AddCommand(inbox.Command{Name: "help", Order: 10, Handle: func(_ context.Context, t *inbox.Turn) error {
		lines := []string{locales.New("help.heading").Markdown(t.Language()) + "\n"}
		for _, command := range in.CommandsFor(t.From.Role, t.Language()) {
			lines = append(lines, "- /"+command.Name+" — "+chat.Escape(command.Description))
		}
		t.Show(strings.Join(lines, "\n"))
		return nil
	}})
	in.AddCommand(inbox.Command{Name: "new", Order: 20, Handle: post(store.EventReset)})
	// The inbox lets /stop overtake the queue; it is listed here for the menu.
	in.AddCommand(inbox.Command{Name: "stop", Order: 30, Handle: post(store.EventStop)})
	addUndo(in)
	addMode(in, profiles)
	addProfile(in, profiles)
	addLanguage(in)
	addFiles(in)
	in.AddCommand(inbox.Command{Name: "activity", Order: 120, Handle: showActivity})
}

// choice is one of several buttons that set the same thing. Not every app shows styles, so the present one is ticked too.
func choice(label, action, arg string, present bool) store.Option {
	option := store.Option{Label: label, Choice: store.Choice{Action: action, Arg: arg}}
	if present {
		option.Label, option.Style = "✓ "+label, chat.Positive
	}
	return option
}

func post(kind store.EventKind) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		t.Post(store.Event{Kind: kind})
		return nil
	}
}
