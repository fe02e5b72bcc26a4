package inbox

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
	"remora/store"
)

// What is left of a secret's message goes to the worker with one of these actions, for the work that needs the network.
const (
	actionTaken    = "secret.taken"    // deletes it, and says its Text, with a button that cancels the wait Arg if there is one
	actionWithheld = "secret.withheld" // the same, but the button says that it was no secret
	actionFile     = "secret.file"     // saves its file as the secret Arg, and deletes it
	actionSealed   = "secret.sealed"   // deletes a store.Arrival that is Sealed, and says that it was not saved
	actionCancel   = "secret.cancel"   // a button that ends the wait Arg
	actionAllow    = "secret.allow"    // the same, for a message that was no secret
)

// ownActions are those that the inbox itself handles.
var ownActions = map[string]Handler{
	store.ActionStopFetch: stopWaiting,
	actionTaken: func(ctx context.Context, t *Turn) error {
		if t.Choice.Arg == "" {
			return deleteMessages(ctx, t)
		}
		return deleteMessages(ctx, t, cancelButton(t, t.Choice.Arg))
	},
	actionWithheld: func(ctx context.Context, t *Turn) error {
		return deleteMessages(ctx, t, []store.Option{t.Option(locales.New("secret.allow"), actionAllow, t.Choice.Arg)})
	},
	actionFile: takeSecretFile,
	actionSealed: func(ctx context.Context, t *Turn) error {
		t.Say(locales.New("secret.withheld").Nest("Reason", locales.New("secret.too_late")))
		return deleteMessages(ctx, t)
	},
	actionCancel: endWait(locales.New("secret.cancelled")),
	actionAllow:  endWait(locales.New("secret.allowed")),
}

func cancelButton(t *Turn, wait string) []store.Option {
	return []store.Option{t.Option(locales.New("secret.cancel"), actionCancel, wait)}
}

func endWait(text locales.Text) Handler {
	return func(ctx context.Context, t *Turn) error {
		pressed := func(wait secretWait) bool { return wait.ID == t.Choice.Arg }
		var open bool
		err := t.View(ctx, func(tx *store.Tx) {
			form, _ := Forms.Get(tx, t.Conversation)
			open = slices.ContainsFunc(secretWaits(tx), pressed) || form.Confidential
		})
		if err != nil {
			return err
		} else if !open && t.Choice.Action == actionCancel {
			return locales.New("press.stale")
		}
		t.Then(func(tx *store.Tx) { removeWait(tx, pressed) })
		t.Show(text.Markdown(t.Language()))
		return nil
	}
}

// deleteMessages deletes the turn's messages from the chat, and says the text that was put in their place.
func deleteMessages(ctx context.Context, t *Turn, rows ...[]store.Option) error {
	said, kept := "", false
	for _, msg := range t.Messages() {
		said = cmp.Or(msg.Text, said)
		if msg.Ref != "" && t.Adapter.Delete(ctx, msg.At, msg.Ref) != nil {
			kept = true
		}
	}
	if said != "" {
		t.Send(chat.Outgoing{Text: said}, rows...)
	}
	if kept {
		t.Say(locales.New("secret.not_deleted"))
	}
	return ctx.Err()
}

// takeSecretFile saves a file, and deletes its message whether or not that worked.
func takeSecretFile(ctx context.Context, t *Turn) error {
	name := t.Choice.Arg
	switch err := saveSecretFile(ctx, t, name); {
	case err == nil:
		t.Say(savedText(name, 1, 0))
	case ctx.Err() != nil:
		return ctx.Err()
	default:
		t.Say(locales.New("secret.send_again").Nest("Problem", notSaved(err)).Code("Name", name), cancelButton(t, t.ID))
		t.Then(func(tx *store.Tx) {
			if !slices.ContainsFunc(secretWaits(tx), func(wait secretWait) bool { return wait.User == t.From.ID && wait.State != "" }) {
				setWait(tx, t.From.ID, newWait(t.ID, t.Incoming, name))
			}
		})
	}
	return deleteMessages(ctx, t)
}

func saveSecretFile(ctx context.Context, t *Turn, name string) error {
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
	return t.vault.PutAs(t.From.Role, t.Chat, name, value)
}

// deleteSealed removes the files that hold the text of a finished turn's Sealed arrivals.
func deleteSealed(t *Turn) {
	for _, entry := range t.entries {
		if !entry.Value.Sealed {
			continue
		}
		if dir, err := t.Workspace.Private("sealed"); err == nil {
			_ = os.Remove(filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(entry.Value.Message.Key)))))
		}
	}
}
