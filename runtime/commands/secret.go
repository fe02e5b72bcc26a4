package commands

import (
	"context"
	"strings"

	"remora/internal/secrets"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const actionRemoveSecret = "secret.remove"

// secretCommand is /secret with nothing after it. The inbox itself takes names and values, before anything is stored.
type secretCommand struct{ vault *secrets.Vault }

func (s secretCommand) remove(ctx context.Context, t *inbox.Turn) error {
	if !mayConfigure(t) {
		return errOwnersOnly
	}
	name, version, dated := strings.Cut(t.Choice.Arg, " ")
	if dated && version != s.vault.Version(t.Chat, name) {
		return locales.New("press.stale")
	}
	if err := s.vault.Remove(t.Chat, name); err != nil {
		return err
	}
	return s.list(ctx, t)
}

func (s secretCommand) list(_ context.Context, t *inbox.Turn) error {
	if !mayConfigure(t) {
		return errOwnersOnly
	}
	var rows [][]store.Option
	for _, name := range s.vault.Names(t.Chat) {
		label := locales.New("secret.remove").With("Name", name)
		rows = append(rows, []store.Option{t.Option(label, actionRemoveSecret, name+" "+s.vault.Version(t.Chat, name))})
	}
	text := locales.New("secret.list")
	if rows == nil {
		text = locales.New("secret.none")
	}
	t.Show(text.Markdown(t.Language()), rows...)
	return nil
}
