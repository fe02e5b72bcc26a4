package telegram

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"remora/internal/chat"
)

const (
	// At most perSecond messages leave in any one second, which is stretched a little for the network's jitter.
	perSecond = 30
	second    = 1020 * time.Millisecond
	// A best-effort message leaves this much for replies: of the second, and of its chat's burst.
	keptOverall = 10
	keptInChat  = 2
)

var errPaced = errors.New("held back to stay within Telegram's rates")

// pacer decides when a message may leave.
type pacer struct {
	on    bool
	chats recent[chatPace]
	// hints limits drafts and typing, which are not messages.
	hints *rate.Limiter
	// turnstile lines bulk mail up, so that only the first in line looks for room.
	turnstile chan struct{}

	mu sync.Mutex
	// slots is a ring of the times given to the latest messages; next is the oldest.
	slots    [perSecond]time.Time
	next     int
	nextBulk time.Time
}

// chatPace is guarded by pacer.mu.
type chatPace struct {
	bucket *rate.Limiter
	// held and spareHeld are until when a 429 holds back all messages, or the best-effort ones.
	held, spareHeld time.Time
}

func newPacer(on bool) *pacer {
	return &pacer{on: on, hints: rate.NewLimiter(10, 10), turnstile: make(chan struct{}, 1)}
}

func isGroup(chatID string) bool { return strings.HasPrefix(chatID, "-") }

func (p *pacer) chat(id string) *chatPace {
	c := p.chats.get(id)
	if c.bucket == nil {
		c.bucket = rate.NewLimiter(1, 3)
		if isGroup(id) {
			// The burst and a minute's refill make twenty.
			c.bucket = rate.NewLimiter(rate.Every(4*time.Second), 5)
		}
	}
	return c
}

// admit waits for a message's turn. It does not wait out a 429, nor for a spare
// message: those get a SendError that says when to come back.
func (p *pacer) admit(ctx context.Context, id string, msg chat.Outgoing) error {
	p.mu.Lock()
	c, now := p.chat(id), time.Now()
	wait := c.held.Sub(now)
	if msg.Spare {
		wait = p.takeSpare(c, now)
	}
	p.mu.Unlock()
	if wait > 0 {
		return &chat.SendError{Err: errPaced, RetryAfter: wait}
	}
	if !p.on || msg.Spare {
		return nil
	}
	if err := c.bucket.Wait(ctx); err != nil {
		return err
	}
	if msg.Bulk {
		return p.admitBulk(ctx)
	}
	p.mu.Lock()
	at := p.take(time.Now())
	p.mu.Unlock()
	return sleep(ctx, time.Until(at))
}

// room returns when a message could leave with so many slots still free.
func (p *pacer) room(free int) time.Time { return p.slots[(p.next+free)%perSecond].Add(second) }

func (p *pacer) take(now time.Time) time.Time {
	at := later(now, p.room(0))
	p.slots[p.next], p.next = at, (p.next+1)%perSecond
	return at
}

func (p *pacer) takeSpare(c *chatPace, now time.Time) time.Duration {
	at := later(c.held, c.spareHeld)
	if p.on {
		missing := keptInChat + 1 - c.bucket.TokensAt(now)
		refilled := now.Add(time.Duration(missing / float64(c.bucket.Limit()) * float64(time.Second)))
		at = later(at, later(refilled, p.room(keptOverall)))
	}
	if at.After(now) {
		return at.Sub(now) + time.Millisecond
	}
	if p.on {
		c.bucket.AllowN(now, 1)
		p.take(now)
	}
	return 0
}

// admitBulk books no slot ahead, as replies do, so a reply never waits behind more than one bulk message.
func (p *pacer) admitBulk(ctx context.Context) error {
	select {
	case p.turnstile <- struct{}{}:
		defer func() { <-p.turnstile }()
	case <-ctx.Done():
		return ctx.Err()
	}
	for {
		p.mu.Lock()
		now := time.Now()
		wait := later(p.nextBulk, p.room(0)).Sub(now)
		if wait <= 0 {
			// The gap is a little short, so that late timers do not lower the rate.
			p.nextBulk = p.take(now).Add(second / (perSecond + 3))
		}
		p.mu.Unlock()
		if err := sleep(ctx, wait); wait <= 0 || err != nil {
			return err
		}
	}
}

// allowHint reports whether a draft or a typing sign may be shown now.
func (p *pacer) allowHint(id string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	c := p.chat(id)
	return !later(c.held, c.spareHeld).After(time.Now()) && (!p.on || p.hints.Allow())
}

// hold records a 429. One that a spare message met does not hold replies back.
func (p *pacer) hold(id string, msg chat.Outgoing, wait time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	c, until := p.chat(id), time.Now().Add(wait)
	if c.spareHeld = later(c.spareHeld, until); !msg.Spare {
		c.held = later(c.held, until)
	}
	if msg.Bulk {
		p.nextBulk = later(p.nextBulk, until)
	}
}

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}
