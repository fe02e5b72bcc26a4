package api

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/ctxio"
)

const (
	// outage is how long a bridged call waits for a bot that is restarting.
	outage = 2 * time.Minute
	// replyTimeout is well over the longest wait that a Client asks for.
	replyTimeout = 30 * time.Second
)

// Client reaches a running bot: as its operator at the bot's address, or as a session at the session's.
type Client struct{ URL, Token string }

// CreateSession needs the operator's token, as do Sessions and RevokeSession.
func (c Client) CreateSession(ctx context.Context, order SessionRequest) (Session, error) {
	body, err := json.Marshal(order)
	if err != nil {
		return Session{}, err
	}
	return ask[Session](ctx, c, http.MethodPost, "/runner/sessions", string(body), "")
}

// Sessions lists the sessions, oldest first.
func (c Client) Sessions(ctx context.Context) ([]Session, error) {
	list, err := ask[sessionList](ctx, c, http.MethodGet, "/runner/sessions", "", "")
	return list.Sessions, err
}

// RevokeSession ends a session and its open calls.
func (c Client) RevokeSession(ctx context.Context, id string) error {
	_, err := ask[struct{}](ctx, c, http.MethodDelete, "/runner/sessions/"+url.PathEscape(id), "", "")
	return err
}

// call polls the toolkit, and so outlives a restart of the bot.
func (c Client) call(ctx context.Context, req request, meanwhile func(callView)) (call callView, err error) {
	key := chat.NewToken()
	for heard, wait := time.Now(), firstProgress; ; wait = progressEvery {
		var next callView
		if query := fmt.Sprintf("?wait=%g", wait.Seconds()); call.ID == "" {
			// This request outlives ctx, since the id in its answer is needed to cancel the call.
			next, err = ask[callView](context.WithoutCancel(ctx), c, http.MethodPost, "/toolkit/tools/"+url.PathEscape(req.tool)+query, req.args, key)
		} else {
			next, err = ask[callView](ctx, c, http.MethodGet, "/toolkit/calls/"+call.ID+query, "", "")
		}
		switch problem, answered := errors.AsType[refusal](err); {
		case err == nil:
			call, heard = next, time.Now()
		case answered && problem.status < http.StatusInternalServerError, time.Since(heard) > outage:
			return call, err
		default:
			call.Text = "The bot does not answer; trying again."
			ctxio.Sleep(ctx, time.Second)
		}
		switch {
		case err == nil && call.ended():
			return call, nil
		case ctx.Err() != nil && call.ID != "":
			return ask[callView](context.WithoutCancel(ctx), c, http.MethodDelete, "/toolkit/calls/"+call.ID, "", "")
		case ctx.Err() != nil:
			return call, ctx.Err()
		}
		meanwhile(call)
	}
}

func (c Client) open(ctx context.Context, call string, index int) (io.ReadCloser, error) {
	return c.send(ctx, http.MethodGet, fmt.Sprintf("/toolkit/calls/%s/files/%d", url.PathEscape(call), index), "", "")
}

func ask[T any](ctx context.Context, c Client, method, path, body, key string) (value T, err error) {
	ctx, cancel := context.WithTimeout(ctx, replyTimeout)
	defer cancel()
	content, err := c.send(ctx, method, path, body, key)
	if err != nil {
		return value, err
	}
	defer content.Close()
	if err := json.NewDecoder(content).Decode(&value); err != nil && content != http.NoBody {
		return value, fmt.Errorf("%s did not answer as Remora does: %w", c.URL, err)
	}
	return value, nil
}

func (c Client) send(ctx context.Context, method, path, body, key string) (io.ReadCloser, error) {
	req, err := http.NewRequestWithContext(ctx, method, c.URL+path, strings.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+c.Token)
	req.Header.Set("Content-Type", "application/json")
	if key != "" {
		req.Header.Set("Idempotency-Key", key)
	}
	answer, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, fmt.Errorf("cannot reach the bot; is it running? %w", err)
	} else if answer.StatusCode < 300 && answer.StatusCode != http.StatusNoContent {
		return answer.Body, nil
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusNoContent {
		return http.NoBody, nil
	}
	problem := refusal{status: answer.StatusCode}
	_ = json.NewDecoder(io.LimitReader(answer.Body, largestBody)).Decode(&problem)
	problem.Message = cmp.Or(problem.Message, c.URL+" answered "+answer.Status)
	return nil, problem
}
