package slack

import (
	"context"
	"time"

	"github.com/slack-go/slack"
)

// The states of an agent's session, in Slack's words.
const (
	idle    = "active"
	working = "processing"
	waiting = "suspended"
)

const (
	// settleFor keeps the status from flickering between a run's steps.
	settleFor    = 700 * time.Millisecond
	workingEmoji = "eyes"
)

// status is what a place should show. A place without one is idle.
type status struct {
	// These are guarded by Adapter.mu.
	steps, wanted, shown string
	changing             bool
	// marked is the message that has the emoji. Only showStatus uses it.
	marked string
}

// setThinking says whether the model is writing. Like setSteps, it does not wait for Slack.
func (a *Adapter) setThinking(at place, thinking bool) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if s := a.status(at); thinking {
		a.aim(at, s, working)
	} else {
		a.aim(at, s, s.steps)
	}
}

// setSteps gives the state of the run's tool calls, which outlasts any message that is sent meanwhile.
func (a *Adapter) setSteps(at place, state string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	s := a.status(at)
	s.steps = state
	a.aim(at, s, state)
}

func (a *Adapter) status(at place) *status {
	if s := a.statuses[at]; s != nil {
		return s
	}
	return &status{steps: idle, shown: idle}
}

// resetStatus clears a status that an earlier process may have set.
func (a *Adapter) resetStatus(at place) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if a.statuses[at] == nil {
		a.aim(at, &status{steps: idle}, idle)
	}
}

func (a *Adapter) aim(at place, s *status, wanted string) {
	if s.wanted = wanted; !s.changing && s.shown != wanted {
		s.changing, a.statuses[at] = true, s
		a.jobs.start(func(ctx context.Context) { a.pursue(ctx, at, s) })
	}
}

func (a *Adapter) pursue(ctx context.Context, at place, s *status) {
	for settled := false; ctx.Err() == nil; {
		a.mu.Lock()
		wanted := s.wanted
		if s.changing = wanted != s.shown; !s.changing {
			if wanted == idle {
				delete(a.statuses, at)
			}
			a.mu.Unlock()
			return
		}
		a.mu.Unlock()
		if wanted != working && !settled {
			settled = sleep(ctx, settleFor)
			continue
		}
		settled = false
		err := a.showStatus(ctx, at, s, wanted)
		if wait := verdict(err).RetryAfter; wait > 0 {
			sleep(ctx, wait)
			continue
		}
		a.note(err)
		a.mu.Lock()
		s.shown = wanted
		a.mu.Unlock()
	}
}

// showStatus uses the agent view's status, which brings the stop button. Outside a
// thread, or without the feature, it marks the person's last message with an emoji.
func (a *Adapter) showStatus(ctx context.Context, at place, s *status, wanted string) error {
	p := priority(wanted != working)
	if s.marked == "" && at.thread != "" && a.offers("status", at) {
		err := a.call(ctx, "agents.sessions.setStatus", "", p, func(ctx context.Context) error {
			_, err := a.api.SetAgentSessionStatusContext(ctx, slack.AgentSessionSetStatusParameters{Status: wanted, ChannelID: at.channel, ThreadTS: at.thread})
			return err
		})
		if wanted != working || !verdict(err).Refused {
			return err
		}
		a.learn("status", at, err)
	}
	if s.marked != "" && wanted != working {
		err := a.call(ctx, "reactions.remove", "", p, func(ctx context.Context) error {
			return a.api.RemoveReactionContext(ctx, workingEmoji, slack.NewRefToMessage(at.channel, s.marked))
		})
		if verdict(err).RetryAfter == 0 {
			s.marked = ""
		}
		return err
	}
	last, found, err := a.thread(ctx, at)
	if wanted != working || !found {
		return err
	}
	return a.call(ctx, "reactions.add", "", p, func(ctx context.Context) error {
		err := a.api.AddReactionContext(ctx, workingEmoji, slack.NewRefToMessage(at.channel, last.Last))
		if err == nil || code(err) == "already_reacted" {
			s.marked = last.Last
		}
		return err
	})
}
