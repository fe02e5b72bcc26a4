package console

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"remora/adapters"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
)

// unsavedRef starts the ref of a message that gave a secret, and so was never kept. Its files' ids follow.
const unsavedRef = "unsaved "

// SecretField implements chat.FieldAdapter.
func (*Console) SecretField() chat.Field { return chat.InlineField }

// takeSecret saves the request's body, byte for byte, as the secret "name". A "key" makes a repeat harmless.
func (rc *receiver) takeSecret(r *http.Request) (saved struct{}, err error) {
	if err := adapters.Await(r.Context(), rc.ready); err != nil {
		return saved, err
	}
	inbox, ok := rc.inbox.(chat.SecretInbox)
	value, err := io.ReadAll(io.LimitReader(r.Body, secrets.Largest+1))
	query := r.URL.Query()
	if !ok || err != nil || len(query.Get("key")) > longestKey {
		return saved, errMalformed
	}
	from := chat.Incoming{Key: "field-" + cmp.Or(query.Get("key"), chat.NewToken()), At: home, From: rc.server.user(r)}
	err = inbox.SaveSecret(context.WithoutCancel(r.Context()), from, query.Get("name"), value)
	if why, refused := errors.AsType[locales.Text](err); refused {
		return saved, refusal{http.StatusBadRequest, why}
	}
	return saved, err
}

// screen masks the secrets in a message before it is saved. If the message gives a secret, the inbox takes it and it is never saved.
func (rc *receiver) screen(ctx context.Context, msg *message) (received bool, err error) {
	inbox, ok := rc.inbox.(chat.SecretInbox)
	if !ok {
		return false, nil
	}
	in := incoming(0, *msg)
	in.Ref = unsavedRef
	for _, file := range msg.Files {
		in.Ref += file.ID + " "
	}
	msg.Text, received, err = inbox.Screen(ctx, in)
	return received, err
}
