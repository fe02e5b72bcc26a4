package commands

import (
	"context"
	"strings"

	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const actionRemoveSecret = "secret.remove"

// secrets is /secret with nothing after it, and its buttons. The inbox itself takes names and values, before anything is stored.
func (b bot) secrets(_ context.Context, t *inbox.Turn) error {
	if !mayConfigure(t) {
		return errOwnersOnly
	}
	if t.Choice != nil {
		name, version, dated := strings.Cut(t.Choice.Arg, " ")
		if dated && version != b.vault.Version(t.Chat, name) {
			return locales.New("press.stale")
		}
		if err := b.vault.Remove(t.Chat, name); err != nil {
			return err
		}
	}
	var rows [][]store.Option
	for _, name := range b.vault.Names(t.Chat) {
		label := locales.New("secret.remove").With("Name", name)
		rows = append(rows, []store.Option{t.Option(label, actionRemoveSecret, name+" "+b.vault.Version(t.Chat, name))})
	}
	text := locales.New("secret.list")
	if rows == nil {
		text = locales.New("secret.none")
	}
	t.Show(text.Markdown(t.Language()), rows...)
	return nil
}
