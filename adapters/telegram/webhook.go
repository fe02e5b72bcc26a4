package telegram

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"net/http"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/adapters"
	"remora/internal/ctxio"
)

const (
	webhookPath   = "/telegram/webhook"
	largestUpdate = 1 << 20
)

// webhookSecret is derived from the token, so that deliveries are accepted straight after a restart.
func (r *receiver) webhookSecret() string {
	mac := hmac.New(sha256.New, []byte(r.client.token))
	mac.Write([]byte("webhook"))
	return hex.EncodeToString(mac.Sum(nil))
}

// keepWebhook sets the webhook, and then checks the token each minute until ctx ends.
func (r *receiver) keepWebhook(ctx context.Context) error {
	err := r.client.retry(ctx, "setting Telegram's webhook", func() error {
		// Over several connections, a chat's messages could overtake each other.
		_, err := r.client.api.SetWebhook(ctx, &bot.SetWebhookParams{
			URL: r.webhook, SecretToken: r.webhookSecret(), AllowedUpdates: wantedUpdates, MaxConnections: 1,
		})
		return err
	})
	r.client.access.Serving()
	// With a revoked token deliveries just stop, so only asking shows it.
	for err == nil && ctxio.Sleep(ctx, time.Minute) {
		err = r.client.retry(ctx, "checking Telegram's token", func() error {
			_, err := r.client.api.GetMe(ctx)
			return err
		})
	}
	return err
}

// serveWebhook takes a webhook delivery, and answers 200 once it is stored.
func (r *receiver) serveWebhook(w http.ResponseWriter, req *http.Request) {
	if !hmac.Equal([]byte(req.Header.Get("X-Telegram-Bot-Api-Secret-Token")), []byte(r.webhookSecret())) {
		http.Error(w, "wrong secret", http.StatusUnauthorized)
		return
	}
	raw, err := io.ReadAll(http.MaxBytesReader(w, req.Body, largestUpdate))
	if err != nil {
		http.Error(w, "the update is too large or incomplete", http.StatusRequestEntityTooLarge)
		return
	}
	if err = adapters.Await(req.Context(), r.ready); err == nil {
		_, err = r.receiveAll(req.Context(), []*models.Update{r.decode(raw)})
	}
	if err != nil {
		r.client.log.Warn("an update was not stored, so Telegram will send it again", "error", err)
		http.Error(w, "not stored", http.StatusServiceUnavailable)
	}
}
