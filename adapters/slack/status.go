package slack

import (
	"cmp"
	"context"
	"time"

	"github.com/slack-go/slack"
)

// The states of an agent's session, in Slack's words but for idle and unknown.
const (
	idle    = ""
	working = "processing"
	waiting = "suspended"
	unknown = "?"
)

const (
	// settleFor keeps the status from flickering between a run's steps.
	settleFor    = 700 * time.Millisecond
	workingEmoji = "eyes"
	// statusLife is longer than a card stays open.
	statusLife = 48 * time.Hour
	// pursuit is how long one attempt to show a status may take before another process steps in.
	pursuit = callTimeout
)

// status is what a place should show. The zero status is idle.
type status struct {
	Steps, Wanted, Shown string
	// Marked is the message that has the emoji.
	Marked string
	// Pursued is until when someone is bringing Shown in line with Wanted.
	Pursued time.Time
}

// setThinking says whether the model is writing. Like setSteps, it does not wait for Slack.
func (a *Adapter) setThinking(ctx context.Context, at place, thinking bool) {
	a.aim(ctx, at, func(s *status) {
		s.Wanted = s.Steps
		if thinking {
			s.Wanted = working
		}
	})
}

// setSteps gives the state of the run's tool calls, which outlasts any message that is sent meanwhile.
func (a *Adapter) setSteps(ctx context.Context, at place, state string) {
	a.aim(ctx, at, func(s *status) { s.Steps, s.Wanted = state, state })
}

// resetStatus clears a status that an earlier process may have set.
func (a *Adapter) resetStatus(ctx context.Context, at place) {
	a.aim(ctx, at, func(s *status) {
		if *s == (status{}) {
			s.Shown = unknown
		}
	})
}

func (a *Adapter) aim(ctx context.Context, at place, change func(*status)) {
	var begin bool
	err := a.statuses.Change(ctx, at.key(), func(s *status) {
		change(s)
		begin = s.Shown != s.Wanted && time.Now().After(s.Pursued)
		if begin {
			s.Pursued = time.Now().Add(pursuit)
		}
	})
	a.note(err)
	if err == nil && begin {
		a.jobs.start(func(ctx context.Context) { a.pursue(ctx, at) })
	}
}

func (a *Adapter) pursue(ctx context.Context, at place) {
	var s status
	var wait time.Duration
	for first, settled := true, false; ; first = false {
		shown, marked := s.Shown, s.Marked
		err := a.statuses.Change(context.WithoutCancel(ctx), at.key(), func(stored *status) {
			if !first {
				stored.Shown, stored.Marked = shown, marked
			}
			stored.Pursued = (time.Time{})
			if stored.Shown != stored.Wanted && ctx.Err() == nil {
				stored.Pursued = time.Now().Add(wait + pursuit)
			}
			s = *stored
		})
		switch {
		case err != nil || s.Pursued.IsZero():
			a.note(err)
			return
		case wait > 0:
			sleep(ctx, wait)
			wait = 0
		case s.Wanted != working && !settled:
			settled = sleep(ctx, settleFor)
		default:
			err := a.showStatus(ctx, at, &s, s.Wanted)
			settled, wait = false, verdict(err).RetryAfter
			if wait == 0 && ctx.Err() == nil {
				a.note(err)
				s.Shown = s.Wanted
			}
		}
	}
}

// showStatus uses the agent view's status, which brings the stop button. Outside a
// thread, or without the feature, it marks the person's last message with an emoji.
func (a *Adapter) showStatus(ctx context.Context, at place, s *status, wanted string) error {
	p := priority(wanted != working)
	if s.Marked == "" && at.thread != "" && a.offers("status", at) {
		err := a.call(ctx, "agents.sessions.setStatus", "", p, func(ctx context.Context) error {
			_, err := a.api.SetAgentSessionStatusContext(ctx, slack.AgentSessionSetStatusParameters{Status: cmp.Or(wanted, "active"), ChannelID: at.channel, ThreadTS: at.thread})
			return err
		})
		if wanted != working || !verdict(err).Refused {
			return err
		}
		a.learn("status", at, err)
	}
	if s.Marked != "" && wanted != working {
		err := a.call(ctx, "reactions.remove", "", p, func(ctx context.Context) error {
			return a.api.RemoveReactionContext(ctx, workingEmoji, slack.NewRefToMessage(at.channel, s.Marked))
		})
		if verdict(err).RetryAfter == 0 {
			s.Marked = ""
		}
		return err
	}
	if wanted != working {
		return nil
	}
	last, err := a.lastMessage(ctx, at)
	if err != nil || last == "" {
		return err
	}
	return a.call(ctx, "reactions.add", "", p, func(ctx context.Context) error {
		err := a.api.AddReactionContext(ctx, workingEmoji, slack.NewRefToMessage(at.channel, last))
		if err == nil || code(err) == "already_reacted" {
			s.Marked = last
		}
		return err
	})
}

func (a *Adapter) lastMessage(ctx context.Context, at place) (string, error) {
	var arrived string
	a.note(a.arrived.Change(ctx, at.key(), func(newest *string) { arrived = *newest }))
	record, _, err := a.thread(ctx, at)
	return max(arrived, record.Last), err
}
