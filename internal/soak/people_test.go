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

	"remora/internal/kit/telegramtest"
)

// person makes one request after another in a private chat, and reads what arrives.
type person struct {
	*telegramtest.User
	random *rand.Rand
	video  []byte
	disk   *disk
	// life counts the starts of the bot.
	life *atomic.Int64
	// jobs and read belong to the goroutine that asks.
	jobs []job
	read int

	mu      sync.Mutex
	sends   []send
	arrived chan struct{}
}

// receive notes a message that Telegram has just accepted.
func (p *person) receive(id int, broken bool) {
	messages := p.Messages()
	msg := messages[slices.IndexFunc(messages, func(m telegramtest.Message) bool { return m.ID == id })]
	// Step cards are best effort, and go beside the outbox.
	if msg.Params["disable_notification"] == "true" {
		return
	}
	p.mu.Lock()
	p.sends = append(p.sends, send{Message: msg, life: p.life.Load(), broken: broken})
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
			if p.read++; last(s) {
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
func (p *person) ask(ctx context.Context, kind kind) {
	j := job{kind: kind, name: fmt.Sprintf("%s%dx%d", kind, p.ID, len(p.jobs))}
	life, changes := p.life.Load(), p.disk.changes.Load()
	if kind == encode {
		p.Send(telegramtest.File{Kind: "video", Name: j.name + ".mp4", Content: p.video, Caption: "please do " + j.name})
	} else {
		p.Say("please do " + j.name)
	}
	p.await(ctx, func(s send) bool {
		if _, card := s.Button("Approve"); card && strings.Contains(s.Text, j.name) {
			j.approved = true
			// Some people press twice.
			for range 1 + p.random.IntN(2) {
				p.Press(s.Message, "Approve")
			}
		}
		if s.givesUp() {
			j.notice = s.Text
		}
		return j.notice != "" || s.answers(j.name) != ""
	})
	j.kills, j.diskFull = int(p.life.Load()-life), changes%2 == 1 || p.disk.changes.Load() != changes
	p.jobs = append(p.jobs, j)
	if j.notice != "" {
		p.catchUp(ctx)
	}
	time.Sleep(time.Duration(p.random.IntN(300)) * time.Millisecond)
}

// catchUp reads past any copies of a notice, which names no request and could pass for the next one's.
func (p *person) catchUp(ctx context.Context) {
	command := fmt.Sprint("/marker", len(p.jobs))
	p.Say(command)
	p.await(ctx, func(s send) bool {
		if s.givesUp() {
			p.Say(command)
		}
		return strings.Contains(s.Text, command+".")
	})
}

// awaitReminders waits for those that the bot said it had scheduled.
func (p *person) awaitReminders(ctx context.Context) {
	allCame := func(send) bool {
		sends := p.received()
		return !slices.ContainsFunc(p.jobs, func(j job) bool { return j.kind == reminder && j.owed(sends) })
	}
	if !allCame(send{}) {
		p.await(ctx, allCame)
	}
}
