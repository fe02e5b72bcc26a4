package commands

import (
	"context"
	"io"
	"strings"
	"unicode"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/runtime/intake"
	"remora/store"
)

// AddSecret registers /secret.
func AddSecret(in *intake.Intake, vault *secrets.Vault) {
	s := secretCommand{vault}
	in.AddCommand(intake.Command{Name: "secret", Order: 170, Confidential: true, Handle: s.start})
	in.AddAction("secret.save", func(ctx context.Context, t *intake.Turn) error { return s.take(ctx, t, t.Choice.Arg, t.Text) })
	in.AddAction("secret.cancel", func(_ context.Context, t *intake.Turn) error {
		t.Then(func(tx *store.Tx) {
			if form, _ := store.Forms.Get(tx, t.Conversation); form.Choice == (store.Choice{Action: "secret.save", Arg: t.Choice.Arg}) {
				store.Forms.Delete(tx, t.Conversation)
			}
		})
		t.Show(locales.New("secret.cancelled").Markdown(t.Language()))
		return nil
	})
	in.AddAction("secret.remove", func(_ context.Context, t *intake.Turn) error {
		if err := mayConfigure(t); err != nil {
			return err
		}
		err := vault.Remove(t.Chat, t.Choice.Arg)
		s.list(t)
		return err
	})
}

// mayConfigure lets anyone set up their own private chat, and only owners a group.
func mayConfigure(t *intake.Turn) error {
	if t.Group && t.From.Role != chat.Owner {
		return locales.New("intake.owners_only")
	}
	return nil
}

type secretCommand struct{ vault *secrets.Vault }

func (s secretCommand) start(ctx context.Context, t *intake.Turn) error {
	written := strings.TrimSpace(t.Text)
	// People also write the value straight after the name.
	if end := strings.IndexFunc(written, func(r rune) bool { return unicode.IsSpace(r) || r == '=' }); end >= 0 {
		return s.take(ctx, t, written[:end], strings.TrimPrefix(strings.TrimSpace(written[end:]), "="))
	} else if len(t.Files) > 0 {
		return s.take(ctx, t, written, "")
	}
	if err := mayConfigure(t); err != nil {
		return err
	}
	if written == "" {
		s.list(t)
		return nil
	}
	name, err := secrets.Name(written)
	if err != nil {
		return err
	}
	var open store.Form
	if err := t.View(ctx, func(tx *store.Tx) { open, _ = store.Forms.Get(tx, t.Conversation) }); err != nil {
		return err
	} else if open.Confidential {
		return locales.New("secret.busy")
	}
	prompt := locales.New("secret.prompt")
	if t.Group {
		prompt = locales.New("secret.prompt_group")
	}
	t.Confide(store.Choice{Action: "secret.save", Arg: name})
	t.Say(prompt.Code("Name", name), []store.Option{t.Option(locales.New("secret.cancel"), "secret.cancel", name)})
	return nil
}

// take saves a value, and deletes its message whether or not that worked.
func (s secretCommand) take(ctx context.Context, t *intake.Turn, written, text string) error {
	if err := s.save(ctx, t, written, text); err != nil {
		t.Say(locales.New("secret.not_saved").Nest("Reason", locales.Explain(err)))
	} else {
		name, _ := secrets.Name(written)
		t.Say(locales.New("secret.saved").Code("Name", name))
	}
	kept := false
	for _, msg := range t.Messages() {
		kept = t.Adapter.Delete(ctx, msg.At, msg.Ref) != nil || kept
	}
	if kept {
		t.Say(locales.New("secret.not_deleted"))
	}
	return ctx.Err()
}

func (s secretCommand) save(ctx context.Context, t *intake.Turn, name, text string) error {
	switch err := mayConfigure(t); {
	case err != nil:
		return err
	case len(t.Files) == 0:
		return s.vault.Put(t.Chat, name, []byte(strings.TrimSpace(text)))
	case len(t.Files) > 1 || len(t.Messages()) > 1 || t.Files[0].Size > secrets.Largest:
		return locales.New("secret.bad_size")
	}
	body, err := t.Adapter.Download(ctx, t.Files[0])
	if err != nil {
		return err
	}
	defer body.Close()
	value, err := io.ReadAll(io.LimitReader(body, secrets.Largest+1))
	if err != nil {
		return err
	}
	return s.vault.Put(t.Chat, name, value)
}

func (s secretCommand) list(t *intake.Turn) {
	var rows [][]store.Option
	for _, name := range s.vault.Names(t.Chat) {
		rows = append(rows, []store.Option{t.Option(locales.New("secret.remove").With("Name", name), "secret.remove", name)})
	}
	text := locales.New("secret.list")
	if rows == nil {
		text = locales.New("secret.none")
	}
	t.Show(text.Markdown(t.Language()), rows...)
}
