package commands

import (
	"context"
	"io"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

// AddSecret registers /secret. The inbox takes names and values; here are the list, and the work that needs the network.
func AddSecret(in *inbox.Intake, vault *secrets.Vault) {
	s := secretCommand{vault}
	in.AddCommand(inbox.Command{Name: "secret", Order: 170, Handle: s.list})
	in.AddAction("secret.remove", s.remove)
	in.AddAction(store.ActionSecretFile, s.takeFile)
	in.AddAction(store.ActionSecretTaken, func(ctx context.Context, t *inbox.Turn) error {
		if t.Choice.Arg == "" {
			return deleteSecret(ctx, t)
		}
		return deleteSecret(ctx, t, cancelButton(t, t.Choice.Arg))
	})
	in.AddAction(store.ActionSecretWithheld, func(ctx context.Context, t *inbox.Turn) error {
		return deleteSecret(ctx, t, []store.Option{t.Option(locales.New("secret.allow"), store.ActionSecretAllow, t.Choice.Arg)})
	})
	in.AddAction("secret.sealed", func(ctx context.Context, t *inbox.Turn) error {
		t.Say(locales.New("secret.withheld").Nest("Reason", locales.New("secret.too_late")))
		return deleteSecret(ctx, t)
	})
	in.AddAction(store.ActionSecretCancel, endWait(locales.New("secret.cancelled")))
	in.AddAction(store.ActionSecretAllow, endWait(locales.New("secret.allowed")))
}

func cancelButton(t *inbox.Turn, wait string) []store.Option {
	return []store.Option{t.Option(locales.New("secret.cancel"), store.ActionSecretCancel, wait)}
}

func endWait(text locales.Text) inbox.Handler {
	return func(ctx context.Context, t *inbox.Turn) error {
		pressed := func(wait store.SecretWait) bool { return wait.ID == t.Choice.Arg }
		var open bool
		err := t.View(ctx, func(tx *store.Tx) {
			form, _ := store.Forms.Get(tx, t.Conversation)
			open = slices.ContainsFunc(tx.SecretWaits(), pressed) || form.Confidential
		})
		if err != nil {
			return err
		} else if !open && t.Choice.Action == store.ActionSecretCancel {
			return locales.New("press.stale")
		}
		t.Then(func(tx *store.Tx) {
			if waits := tx.SecretWaits(); slices.ContainsFunc(waits, pressed) {
				tx.SetSecretWait(waits[slices.IndexFunc(waits, pressed)].User, store.SecretWait{})
			}
		})
		t.Show(text.Markdown(t.Language()))
		return nil
	}
}

// mayConfigure lets anyone set up their own private chat, and only owners a group.
func mayConfigure(t *inbox.Turn) error {
	if t.Group && t.From.Role != chat.Owner {
		return locales.New("intake.owners_only")
	}
	return nil
}

// deleteSecret deletes the turn's messages, and says what the inbox made of them.
func deleteSecret(ctx context.Context, t *inbox.Turn, rows ...[]store.Option) error {
	var said string
	kept := false
	for _, msg := range t.Messages() {
		if msg.Text != "" {
			said = msg.Text
		}
		kept = msg.Ref != "" && t.Adapter.Delete(ctx, msg.At, msg.Ref) != nil || kept
	}
	if said != "" {
		t.Send(chat.Outgoing{Text: said}, rows...)
	}
	if kept {
		t.Say(locales.New("secret.not_deleted"))
	}
	return ctx.Err()
}

type secretCommand struct{ vault *secrets.Vault }

// takeFile saves a file, and deletes its message whether or not that worked.
func (s secretCommand) takeFile(ctx context.Context, t *inbox.Turn) error {
	name := t.Choice.Arg
	err := s.saveFile(ctx, t, name)
	if err == nil {
		t.Say(locales.New("secret.saved").Code("Name", name))
		return deleteSecret(ctx, t)
	} else if ctx.Err() != nil {
		return ctx.Err()
	}
	t.Say(locales.New("secret.send_again").Nest("Problem", locales.New("secret.not_saved").Nest("Reason", locales.Explain(err))).Code("Name", name), cancelButton(t, t.ID))
	t.Then(func(tx *store.Tx) {
		if !slices.ContainsFunc(tx.SecretWaits(), func(wait store.SecretWait) bool { return wait.User == t.From.ID && wait.State != "" }) {
			tx.SetSecretWait(t.From.ID, store.SecretWait{
				ID: t.ID, User: t.From.ID, At: t.At, Name: name, State: store.SecretAsked, Until: time.Now().Add(store.SecretAskedLife),
			})
		}
	})
	return deleteSecret(ctx, t)
}

func (s secretCommand) saveFile(ctx context.Context, t *inbox.Turn, name string) error {
	if len(t.Files) != 1 || len(t.Messages()) > 1 || t.Files[0].Size > secrets.Largest {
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
	return s.vault.PutAs(t.From.Role, t.Chat, name, value)
}

func (s secretCommand) remove(ctx context.Context, t *inbox.Turn) error {
	if err := mayConfigure(t); err != nil {
		return err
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
	if err := mayConfigure(t); err != nil {
		return err
	}
	var rows [][]store.Option
	for _, name := range s.vault.Names(t.Chat) {
		label := locales.New("secret.remove").With("Name", name)
		rows = append(rows, []store.Option{t.Option(label, "secret.remove", name+" "+s.vault.Version(t.Chat, name))})
	}
	text := locales.New("secret.list")
	if rows == nil {
		text = locales.New("secret.none")
	}
	t.Show(text.Markdown(t.Language()), rows...)
	return nil
}
