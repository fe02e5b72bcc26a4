// Package commands holds the chat commands that every bot has.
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
	"remora/runtime/present"
	"remora/store"
)

// bot is what the commands need of the rest of the bot.
type bot struct {
	commands func(chat.Role, string) []chat.Command
	profiles *profile.Set
	router   *model.Router
	people   *access.Access
	vault    *secrets.Vault
	packer   *attachments.Packer
}

// New returns the commands and their buttons. List gives those of the whole bot, for /help.
func New(list func(chat.Role, string) []chat.Command, profiles *profile.Set, router *model.Router,
	people *access.Access, vault *secrets.Vault, packer *attachments.Packer) inbox.Handlers {
	b := bot{list, profiles, router, people, vault, packer}
	mode := chooser(b.showModes, isOwner, b.setMode)
	model := chooser(b.showModels, isOwner, b.setModel)
	profile := chooser(b.showProfiles, isOwner, b.setProfile)
	language := chooser(askLanguage, mayConfigure, setLanguage)
	steps := chooser(askSteps, mayConfigure, setSteps)
	return inbox.Handlers{
		Commands: []inbox.Command{
			{Name: "start", Order: 0, Handle: b.welcome},
			{Name: "help", Order: 10, Handle: b.help},
			{Name: "new", Order: 20, Handle: post(store.EventReset)},
			// The inbox lets /stop overtake the queue; it is listed here for the menu.
			{Name: "stop", Order: 30, Handle: post(store.EventStop)},
			{Name: "undo", Order: 40, Handle: undo},
			{Name: "redo", Order: 50, Handle: redo},
			{Name: "mode", Order: 60, Handle: mode},
			{Name: "model", Order: 70, Handle: model},
			{Name: "profile", Order: 75, Handle: profile},
			{Name: "files", Order: 80, Handle: b.files},
			{Name: "activity", Order: 120, Handle: showActivity},
			{Name: "steps", Order: 125, Handle: steps},
			{Name: "language", Order: 150, Handle: language},
			{Name: "users", Order: 165, OwnersOnly: true, Handle: b.users},
			{Name: "secret", Order: 170, Handle: b.secrets},
		},
		Actions: map[string]inbox.Handler{
			store.ActionUndo: undo, "redo": redo, "mode": mode, "model": model, "profile": profile, "language": language,
			"steps": steps, present.ActionDetails: showDetails,
			"files": b.pressFile, actionRemoveSecret: b.secrets,
			actionRemoveUser: b.pressUser, access.ActionAdmit: b.pressUser, access.ActionAdmitOwner: b.pressUser, access.ActionRefuse: b.pressUser,
		},
	}
}

func (b bot) welcome(_ context.Context, t *inbox.Turn) error {
	text := locales.New("start.welcome")
	if len(b.router.Order) == 0 {
		text = locales.New("start.no_model")
	}
	t.Say(text)
	return nil
}

func (b bot) help(_ context.Context, t *inbox.Turn) error {
	lines := []string{locales.New("help.heading").Markdown(t.Language()) + "\n"}
	for _, command := range b.commands(t.From.Role, t.Language()) {
		lines = append(lines, "- /"+command.Name+" — "+chat.Escape(command.Description))
	}
	t.Show(strings.Join(lines, "\n"))
	return nil
}

var errOwnersOnly = locales.New("inbox.owners_only")

func isOwner(t *inbox.Turn) bool { return t.From.Role == chat.Owner }

// mayConfigure lets anyone set up their own private chat, and only owners a group.
func mayConfigure(t *inbox.Turn) bool { return !t.Group || isOwner(t) }

func post(kind store.EventKind) inbox.Handler {
	return func(_ context.Context, t *inbox.Turn) error {
		t.Post(store.Event{Kind: kind})
		return nil
	}
}
