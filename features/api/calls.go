package api

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/transcript"
	"remora/store"
	"remora/tools"
)

const (
	mostOpenCalls = 32
	// Another process may run a call, so its record is polled: often at first, and then at this pace.
	slowestPoll = 250 * time.Millisecond
	// cancelTimeout bounds the cancelling of a call whose caller has gone.
	cancelTimeout = 10 * time.Second
)

// Each call is a run in a conversation of its own, so that it waits for no other and holds none up.
func (s *session) run(call string) string { return s.id + "." + call }

func (s *session) conversation(call string) chat.ConversationID {
	return store.ChildConversation("api", s.run(call))
}

func (s *session) starter() chat.User { return chat.User{ID: s.User, Name: s.Name} }

func (s *session) terms() store.Terms {
	terms := store.Terms{Origin: store.FromAPI, Profile: s.Profile, Caller: s.Name}
	if len(s.Tools) > 0 {
		terms.Scopes = [][]string{s.Tools}
	}
	return terms
}

// env is what the gate would give a call now.
func (s *session) env(ctx context.Context) (env tools.Env, err error) {
	run := &store.Run{Starter: s.starter(), Terms: s.terms(), Direct: true}
	run.Starter.Role, err = s.engine.Access.Role(ctx, run.Starter)
	if err != nil {
		return env, err
	} else if run.Starter.Role == chat.Stranger {
		return env, refuse(http.StatusForbidden, "%s, whom this session acts for, no longer has access to the bot", s.User)
	}
	var settings store.Chat
	err = s.engine.Store.Read(ctx, s.Chat, func(tx *store.Tx) { settings = store.Settings.Get(tx) })
	return s.engine.Gate.Env(s.Chat, settings, "", store.Conversation{At: settings.Home, Run: run}), err
}

func (s *session) scope(ctx context.Context) (tools.Set, error) {
	env, err := s.env(ctx)
	return without(env.Scope, conversational), err
}

// start saves a call. What it refuses early, the gate would refuse too.
func (s *session) start(ctx context.Context, req request) (id string, err error) {
	scope, err := s.scope(ctx)
	if err != nil {
		return "", err
	}
	tool, err := s.findTool(scope, req.tool)
	if err != nil {
		return "", err
	}
	if _, err := tool.Bind(req.args); err != nil {
		return "", refusal{http.StatusBadRequest, err.Error()}
	}
	id = chat.NewToken()
	if req.key != "" {
		id = fmt.Sprintf("%.10x", hash(fmt.Sprintf("%q %q %q", req.key, tool.Name, req.args)))
	}
	// A commit that was cancelled halfway might leave a call that nobody knows of.
	return id, s.engine.Store.Update(context.WithoutCancel(ctx), s.Chat, func(tx *store.Tx) error {
		if _, repeat := s.lookUp(tx, id); repeat {
			return nil
		}
		calls, _ := openCallTable.Get(tx, s.id)
		calls.Open = slices.DeleteFunc(calls.Open, func(open openCall) bool {
			call, found := s.lookUp(tx, open.ID)
			return !found || call.ended()
		})
		switch {
		case calls.Revoked:
			return refuse(http.StatusUnauthorized, "the session has been revoked")
		case len(calls.Open) >= mostOpenCalls:
			return refuse(http.StatusTooManyRequests, "the session has %d calls open; wait for one, or cancel it", mostOpenCalls)
		}
		calls.Open = append(calls.Open, openCall{ID: id, Request: req.cancelAs})
		openCallTable.Put(tx, s.id, calls)
		tx.Post(s.conversation(id), store.Event{
			Kind: store.EventRequest, At: store.Settings.Get(tx).Home, From: s.starter(),
			Request: &store.Request{Calls: []transcript.Call{{Name: tool.Name, Args: req.args}}, RunID: s.run(id), Terms: s.terms()},
		})
		tx.TidyLater()
		return nil
	})
}

// lookUp returns a call whose files are not yet attached.
func (s *session) lookUp(tx *store.Tx, id string) (call callView, found bool) {
	call = callView{ID: id, Status: running}
	// In the order that a call moves through them, so that it cannot slip between two reads.
	queued := len(store.Events.After(tx, s.conversation(id), 0, 1)) > 0
	conv, _ := store.Conversations.Get(tx, s.conversation(id))
	if summary, ok := store.Runs.Get(tx, s.run(id)); ok {
		call = callView{ID: id, Status: done, Text: summary.Report, paths: summary.Files}
		switch {
		case !summary.Failed:
		case summary.Stopped:
			call.Status = cancelled
		case summary.Denied:
			call.Status = denied
		default:
			call.Status = failed
		}
		return call, true
	}
	if run := conv.Run; run != nil && len(run.Card) > 0 {
		call.Text = run.Card[0].Result
		if run.Card[0].State == chat.StepWaiting {
			call.Status, call.Text = waiting, "Waiting for an answer in the chat."
		}
	}
	return call, queued || conv.Run != nil
}

func (s *session) read(ctx context.Context, id string) (call callView, err error) {
	var found bool
	err = s.engine.Store.Read(ctx, s.Chat, func(tx *store.Tx) { call, found = s.lookUp(tx, id) })
	if err == nil && !found {
		err = refuse(http.StatusNotFound, "this session has no call %q", id)
	}
	return call, err
}

// await returns a call when it has ended, or as it stands after the longest wait.
func (s *session) await(ctx context.Context, id string, longest time.Duration) (callView, error) {
	for began := time.Now(); ; {
		call, err := s.read(ctx, id)
		if err != nil {
			return call, err
		}
		if len(call.paths) > 0 {
			env, err := s.env(ctx)
			if err != nil {
				return call, err
			}
			call.attach(env, func(i int) string { return fmt.Sprintf("%s/toolkit/calls/%s/files/%d", s.url, id, i) })
		}
		waited := time.Since(began)
		if call.ended() || waited >= longest {
			return call, nil
		}
		pause := min(max(waited/4, time.Millisecond), slowestPoll)
		if call.Status == waiting {
			pause = slowestPoll
		}
		if !ctxio.Sleep(ctx, min(pause, longest-waited)) {
			return call, ctx.Err()
		}
	}
}

func (s *session) call(ctx context.Context, req request, meanwhile func(callView)) (callView, error) {
	id, err := s.start(ctx, req)
	if err != nil {
		return callView{}, err
	}
	for longest := firstProgress; ; longest = progressEvery {
		call, err := s.await(ctx, id, longest)
		if err != nil {
			s.abandon(ctx, id)
		}
		if err != nil || call.ended() {
			return call, err
		}
		meanwhile(call)
	}
}

// abandon cancels a call whose result can no longer reach anyone.
func (s *session) abandon(ctx context.Context, id string) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelTimeout)
	defer cancel()
	if err := s.cancel(ctx, func(open openCall) bool { return open.ID == id }); err != nil {
		s.engine.Log.Warn("an abandoned call was not cancelled", "chat", s.Chat, "error", err)
	}
}

func (s *session) cancel(ctx context.Context, match func(openCall) bool) error {
	return s.engine.Store.Write(ctx, s.Chat, func(tx *store.Tx) {
		calls, _ := openCallTable.Get(tx, s.id)
		for _, open := range calls.Open {
			if match(open) {
				s.stop(tx, open.ID)
			}
		}
	})
}

func (s *session) stop(tx *store.Tx, id string) {
	name := s.conversation(id)
	if call, found := s.lookUp(tx, id); !found || call.ended() {
		return
	}
	if conv, _ := store.Conversations.Get(tx, name); conv.Run != nil {
		tx.Post(name, store.Event{Kind: store.EventStop, Run: s.run(id), From: s.starter()})
		return
	}
	// It has not begun, so no run will write its summary.
	store.Events.Trim(tx, name, 0)
	store.Runs.Put(tx, s.run(id), store.RunSummary{
		Conversation: name, Starter: s.starter(), Started: time.Now(), Ended: time.Now(), Terms: s.terms(),
		Report: "Cancelled before it began.", Failed: true, Stopped: true,
	})
}
