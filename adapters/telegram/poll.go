package telegram

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"remora/internal/ctxio"
)

var wantedUpdates = []string{
	models.AllowedUpdateMessage, models.AllowedUpdateEditedMessage, models.AllowedUpdateCallbackQuery, models.AllowedUpdateStoppedMessageGeneration,
}

// poll asks for updates until ctx ends. Asking with an offset confirms all before it,
// so the offset passes only what the inbox has stored.
func (r *receiver) poll(ctx context.Context) error {
	var offset int64
	var advanced time.Time
	for ctx.Err() == nil {
		// After a quiet week ids start anew, perhaps lower, and an old offset would discard them.
		if time.Since(advanced) > 24*time.Hour {
			offset = 0
		}
		err := r.client.retry(ctx, "polling Telegram", func() error {
			updates, err := r.getUpdates(ctx, offset)
			if err != nil {
				return err
			}
			stored, err := r.receiveAll(ctx, updates)
			if stored > 0 {
				offset, advanced = updates[stored-1].ID+1, time.Now()
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *receiver) getUpdates(ctx context.Context, offset int64) ([]*models.Update, error) {
	wait, began := r.pollWait, time.Now()
	call, cancel := context.WithTimeout(ctx, wait+wait/5+time.Second)
	defer cancel()
	var raw []json.RawMessage
	err := r.client.call(call, "getUpdates", url.Values{
		"offset": {strconv.FormatInt(offset, 10)}, "timeout": {strconv.Itoa(int(wait.Seconds()))}, "allowed_updates": {jsonText(wantedUpdates)},
	}, &raw)
	switch refusal := refusalOf(err); {
	case refusal.says("webhook is active"):
		r.client.log.Info("removing Telegram's webhook in order to poll")
		if _, err = r.client.api.DeleteWebhook(ctx, &bot.DeleteWebhookParams{}); err != nil {
			return nil, err
		}
	case refusal.Code == http.StatusConflict:
		return nil, fmt.Errorf("another program is using this bot's token: %s", refusal.Description)
	case errors.Is(err, context.DeadlineExceeded):
		return nil, errors.New("the poll timed out with no answer")
	case err != nil:
		return nil, err
	}
	if len(raw) == 0 {
		// A server that does not hold polls must not make the bot spin.
		ctxio.Sleep(ctx, 50*time.Millisecond-time.Since(began))
	}
	updates := make([]*models.Update, len(raw))
	for i := range raw {
		updates[i] = r.decode(raw[i])
	}
	return updates, nil
}

// decode keeps only the id of an update that it cannot read, so that one cannot block the rest.
func (r *receiver) decode(raw []byte) *models.Update {
	var update models.Update
	if err := json.Unmarshal(raw, &update); err != nil {
		var head struct {
			ID int64 `json:"update_id"`
		}
		_ = json.Unmarshal(raw, &head)
		r.client.log.Warn("an update from Telegram could not be read and was skipped", "update", head.ID, "error", err)
		return &models.Update{ID: head.ID}
	}
	return &update
}

// receiveAll stores chats side by side, so that they share commits, and each chat's
// updates in order. It returns how many from the start are all stored.
func (r *receiver) receiveAll(ctx context.Context, updates []*models.Update) (int, error) {
	byChat := map[int64][]int{}
	var steps []func() error
	for i, update := range updates {
		// A group's new id must be known before anything that was sent to it.
		if err := r.followMove(ctx, update.Message); err != nil {
			return 0, err
		}
		id, step := r.route(ctx, update)
		steps = append(steps, step)
		byChat[id] = append(byChat[id], i)
	}
	errs := make([]error, len(updates))
	var chats sync.WaitGroup
	for _, queue := range byChat {
		receive := func() {
			for _, i := range queue {
				errs[i] = steps[i]()
				if errs[i] != nil {
					return
				}
			}
		}
		if len(byChat) == 1 {
			receive()
		} else {
			chats.Go(receive)
		}
	}
	chats.Wait()
	for i, err := range errs {
		if err != nil {
			return i, err
		}
	}
	return len(updates), nil
}
