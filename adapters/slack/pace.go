package slack

import (
	"context"
	"time"

	"remora/adapters/sharedstate"
)

// perMinute holds the rates of the methods that are paced, by Slack's tiers.
var perMinute = map[string]int{
	"chat.startStream": 20, "chat.stopStream": 20, "reactions.remove": 20,
	"chat.update": 50, "chat.delete": 50, "reactions.add": 50, "agents.sessions.setStatus": 50,
	"conversations.history": 50, "conversations.replies": 50,
	"chat.appendStream": 100, "chat.postEphemeral": 100, "files.getUploadURLExternal": 100,
}

// pacer keeps each method within its rate, over all of the bot's processes, and
// holds half of each burst back for urgent calls.
type pacer struct {
	on      bool
	buckets *sharedstate.Table[bucket]
}

type bucket struct{ Full, Blocked time.Time }

// limit returns a call's bucket, and its rate, which is zero if there is none.
func limit(method, channel string) (key string, rate sharedstate.Rate) {
	if method == postMessage {
		return method + channel, sharedstate.Rate{Every: time.Second, Burst: 4}
	}
	if n := perMinute[method]; n > 0 {
		// The burst and a minute's refill add up to the limit.
		rate = sharedstate.Rate{Every: time.Minute / time.Duration(n-n/5), Burst: n / 5}
	}
	return method, rate
}

// take uses up one call, or says how long to wait for it.
func (p *pacer) take(ctx context.Context, method, channel string, priority priority) (wait time.Duration, err error) {
	key, rate := limit(method, channel)
	needed := 1
	if priority == spare {
		needed += rate.Burst / 2
	}
	err = p.buckets.Change(ctx, key, func(b *bucket) {
		now := time.Now()
		wait = b.Blocked.Sub(now)
		if wait > 0 || !p.on || rate.Burst == 0 {
			return
		}
		wait = rate.When(b.Full, needed).Sub(now)
		if wait > 0 {
			wait += time.Millisecond
		} else {
			b.Full = rate.Take(b.Full, now)
		}
	})
	return wait, err
}

func (p *pacer) block(ctx context.Context, method, channel string, wait time.Duration) error {
	key, _ := limit(method, channel)
	return p.buckets.Change(ctx, key, func(b *bucket) { b.Blocked = time.Now().Add(wait) })
}
