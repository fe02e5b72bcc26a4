//go:build linux

package soak

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"remora/test/kit/errands"
)

// seat is a person's private chat on one of the platforms.
type seat interface {
	id() string
	chat() string
	say(text string)
	sendFile(name string, content []byte, caption string)
	// kept reports whether a message is still in the chat.
	kept(send) bool
}

// person makes one request after another in a private chat, and reads what arrives.
type person struct {
	seat
	number int
	random *rand.Rand
	props  *errands.Props
	// life counts the starts of the bot.
	life *atomic.Int64
	// jobs and read belong to the goroutine that asks.
	jobs []job
	read int

	pressing sync.WaitGroup

	mu      sync.Mutex
	sends   []send
	arrived chan struct{}
}

func (p *person) receive(s send) {
	for _, label := range []string{sendAgain, errands.StopWatching} {
		if s.offers(label) {
			p.pressing.Go(func() { s.press(label) })
		}
	}
	p.mu.Lock()
	s.life = p.life.Load()
	p.sends = append(p.sends, s)
	p.mu.Unlock()
	select {
	case p.arrived <- struct{}{}:
	default:
	}
}

func (p *person) received() []send {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Clip(p.sends)
}

// await reads on until a message is the last that is wanted, and reports false if none came.
func (p *person) await(ctx context.Context, last func(send) bool) bool {
	for {
		for _, s := range p.received()[p.read:] {
			p.read++
			if last(s) {
				return true
			}
		}
		select {
		case <-p.arrived:
		case <-ctx.Done():
			return false
		}
	}
}

// ask sees one request through to its answer, or to a notice that there will be none.
func (p *person) ask(ctx context.Context, errand errands.Errand) {
	j := job{Errand: errand, name: fmt.Sprintf("%s%dx%d", errand.Kind, p.number, len(p.jobs))}
	life := p.life.Load()
	switch {
	case j.Tap != "":
		p.sendFile(j.name+j.Upload, p.props.Uploads[j.Upload], "")
	case j.Upload != "":
		p.sendFile(j.name+j.Upload, p.props.Uploads[j.Upload], errands.Ask+j.name)
	default:
		p.say(errands.Ask + j.name)
	}
	tapped := j.Tap == ""
	p.await(ctx, func(s send) bool {
		j.heard = append(j.heard, s.text+s.file)
		// An earlier result has such buttons too.
		if !tapped && s.offers(j.Tap) && strings.HasPrefix(s.text, menuQuestion) {
			tapped = true
			s.press(j.Tap)
		}
		if s.offers("Approve") && strings.Contains(s.text, j.name) {
			j.approved = true
			// Some people press twice.
			for range 1 + p.random.IntN(2) {
				s.press("Approve")
			}
		}
		if s.givesUp() && !p.readBefore(s) {
			j.notice = s.text
		}
		return j.notice != "" || j.outcome(s) != ""
	})
	j.kills = int(p.life.Load() - life)
	p.jobs = append(p.jobs, j)
	if j.notice != "" {
		p.catchUp(ctx)
	}
	time.Sleep(time.Duration(p.random.IntN(300)) * time.Millisecond)
}

// readBefore reports whether a message has the very buttons of an earlier one. Send again can bring such a copy at any time.
func (p *person) readBefore(s send) bool {
	return s.buttons != nil && slices.ContainsFunc(p.received()[:p.read-1], func(earlier send) bool { return slices.Equal(earlier.buttons, s.buttons) })
}

// catchUp reads past any copy of a notice, which names no request and could pass for the next one's.
func (p *person) catchUp(ctx context.Context) {
	marker := fmt.Sprintf("%s%dx%d", talk.Kind, p.number, 1e6+len(p.jobs))
	p.say(errands.Ask + marker)
	p.await(ctx, func(s send) bool {
		if s.givesUp() {
			p.say(errands.Ask + marker)
		}
		return s.answers(marker) != ""
	})
}

// awaitOwed waits for the files, reminders and news that the model was promised.
func (p *person) awaitOwed(ctx context.Context) {
	allCame := func(send) bool {
		sends := p.received()
		return !slices.ContainsFunc(p.jobs, func(j job) bool { return j.owed(sends) })
	}
	if !allCame(send{}) {
		p.await(ctx, allCame)
	}
}
