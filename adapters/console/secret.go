package console

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"

	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/locales"
)

// unsavedRef starts the ref of a message that gave a secret, and so was never kept. Its files' ids follow.
const unsavedRef = "unsaved "

// SecretField implements chat.FieldAdapter.
func (*Console) SecretField() chat.Field { return chat.InlineField }

// takeSecret saves the request's body, byte for byte, as the secret "name". A "key" makes a repeat harmless.
func (c *Console) takeSecret(r *http.Request) (saved struct{}, err error) {
	if err := c.started(r.Context()); err != nil {
		return saved, err
	}
	inbox, ok := c.inbox.(chat.SecretInbox)
	value, err := io.ReadAll(io.LimitReader(r.Body, secrets.Largest+1))
	query := r.URL.Query()
	if !ok || err != nil || len(query.Get("key")) > longestKey {
		return saved, errMalformed
	}
	from := chat.Incoming{Key: "field-" + cmp.Or(query.Get("key"), chat.NewToken()), At: home, From: c.user(r)}
	err = inbox.SaveSecret(context.WithoutCancel(r.Context()), from, query.Get("name"), value)
	if why, refused := errors.AsType[locales.Text](err); refused {
		return saved, refusal{http.StatusBadRequest, why}
	}
	return saved, err
}

// screen masks the secrets in a message that is about to be kept. One that gives a secret is received instead.
func (c *Console) screen(ctx context.Context, msg *ConsoleMessage) (received bool, err error) {
	inbox, ok := c.inbox.(chat.SecretInbox)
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
