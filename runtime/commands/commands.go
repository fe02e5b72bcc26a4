// Package commands holds the chat commands that every bot has, a file each.
package commands

import (
	"context"
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/runtime/access"
	"remora/runtime/attachments"
	"remora/runtime/inbox"
	"remora/runtime/model"
	"remora/store"
)

// New returns the commands and their buttons. List gives those of the whole bot, for /help.
func New(list func(chat.Role, string) []chat.Command, profiles *profile.Set, router *model.Router,
	people *access.Access, vault *secrets.Vault, packer *attachments.Packer) inbox.Handlers {
	modes, chatProfiles := modeMenu{profiles}, profileMenu{profiles}
	mode, profile, language := chooser(modes.show, modes.set), chooser(chatProfiles.show, chatProfiles.set), chooser(askLanguage, setLanguage)
	files, users, secret := filesCommand{packer}, usersCommand{people}, secretCommand{vault}
	return inbox.Handlers{
		Commands: []inbox.Command{
			{Name: "start", Order: 0, Handle: welcome(router)},
			{Name: "help", Order: 10, Handle: help(list)},
			{Name: "new", Order: 20, Handle: post(store.EventReset)},
			// The inbox lets /stop overtake the queue; it is listed here for the menu.
			{Name: "stop", Order: 30, Handle: post(store.EventStop)},
			{Name: "undo", Order: 40, Handle: undo},
			{Name: "redo", Order: 50, Handle: redo},
			{Name: "mode", Order: 60, Handle: mode},
			{Name: "profile", Order: 75, Handle: profile},
			{Name: "files", Order: 80, Handle: files.command},
			{Name: "activity", Order: 120, Handle: showActivity},
			{Name: "language", Order: 150, Handle: language},
			{Name: "users", Order: 165, OwnersOnly: true, Handle: users.command},
			{Name: "secret", Order: 170, Handle: secret.list},
		},
		Actions: map[string]inbox.Handler{
			"undo": undo, "redo": redo, "mode": mode, "profile": profile, "language": language,
			"files": files.press, actionRemoveSecret: secret.remove,
			actionRemoveUser: users.press, access.ActionAdmit: users.press, access.ActionRefuse: users.press,
		},
	}
}

func welcome(router *model.Router) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		text := locales.New("start.welcome")
		if len(router.Order) == 0 {
			text = locales.New("start.no_model")
		}
		t.Say(text)
		return nil
	}
}

func help(list func(chat.Role, string) []chat.Command) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		lines := []string{locales.New("help.heading").Markdown(t.Language()) + "\n"}
		for _, command := range list(t.From.Role, t.Language()) {
			lines = append(lines, "- /"+command.Name+" — "+chat.Escape(command.Description))
		}
		t.Show(strings.Join(lines, "\n"))
		return nil
	}
}

// chooser handles a command that sets one thing, and its buttons. With no value typed or pressed, it shows the choices.
func chooser(show func(*inbox.Turn) error, set func(t *inbox.Turn, value string) error) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		if t.Choice != nil {
			return set(t, t.Choice.Arg)
		} else if value := strings.TrimSpace(t.Text); value != "" {
			return set(t, value)
		}
		return show(t)
	}
}

var errOwnersOnly = locales.New("inbox.owners_only")

// mayConfigure lets anyone set up their own private chat, and only owners a group.
func mayConfigure(t *inbox.Turn) bool { return !t.Group || t.From.Role == chat.Owner }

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
