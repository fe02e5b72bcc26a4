package slack

import (
	"context"
	"strings"
	"sync/atomic"
	"time"

	"github.com/slack-go/slack"

	"remora/internal/chat"
	"remora/store"
)

const (
	// A draft that is still being written is previewed every few seconds; one that is quiet for this long is over.
	draftLife = 30 * time.Second
	// previewGrace is how long a reply waits for a preview in flight, to take its place.
	previewGrace = 500 * time.Millisecond
)

// draft is a reply in the making: a stream where Slack has them, else a message that is edited.
type draft struct {
	at     place
	expiry *time.Timer
	over   atomic.Bool
	// busy is a lock on the fields below, for which a reply need not wait.
	busy  chan struct{}
	ts    string
	shown string
	// opened is when its stream began, or zero if none is open.
	opened time.Time
}

func (a *Adapter) draft(name string, at place) *draft {
	a.mu.Lock()
	defer a.mu.Unlock()
	if d := a.drafts[name]; d != nil {
		d.expiry.Reset(draftLife)
		return d
	}
	d := &draft{at: at, busy: make(chan struct{}, 1)}
	d.expiry = a.jobs.after(draftLife, func(ctx context.Context) {
		d.over.Store(true)
		a.withdraw(ctx, name, d)
		a.mu.Lock()
		defer a.mu.Unlock()
		delete(a.drafts, name)
	})
	a.drafts[name] = d
	return d
}

// Preview implements chat.Adapter.
func (a *Adapter) Preview(ctx context.Context, to chat.Address, name, text string) error {
	at, err := a.locate(ctx, to)
	if err != nil {
		return err
	}
	d := a.draft(name, at)
	select {
	case d.busy <- struct{}{}:
		defer func() { <-d.busy }()
	default:
		return nil
	}
	if d.over.Load() {
		return nil
	}
	a.setThinking(at, true)
	if text = strings.ToValidUTF8(text[:min(len(text), streamBytes)], ""); strings.TrimSpace(text) == "" || text == d.shown {
		return nil
	}
	if d.ts == "" {
		err = a.openPreview(ctx, name, d, text)
	} else {
		err = a.growPreview(ctx, d, text)
	}
	if err == nil {
		d.shown = text
	}
	return err
}

func (a *Adapter) openPreview(ctx context.Context, name string, d *draft, text string) (err error) {
	if d.ts, err = a.startStream(ctx, d.at, slack.MsgOptionChunks(slack.NewMarkdownTextChunk(defuse(text)))); err == nil {
		d.opened = time.Now()
	} else if d.ts, err = a.post(ctx, d.at, firstPage(text), spare); err != nil {
		return err
	}
	return a.options.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		store.SlackPreviews.Put(tx, name, store.SlackPreview{Channel: d.at.channel, TS: d.ts, Process: a.process})
		return nil
	})
}

func (a *Adapter) growPreview(ctx context.Context, d *draft, text string) error {
	// A model that is tried again starts over, which a stream cannot.
	if added, grew := strings.CutPrefix(defuse(text), defuse(d.shown)); grew && time.Since(d.opened) < streamLife {
		err := a.appendStream(ctx, d.at, d.ts, slack.NewMarkdownTextChunk(added))
		if err == nil || verdict(err).RetryAfter > 0 {
			return err
		}
	}
	return a.rewrite(ctx, d, firstPage(text), spare)
}

func (a *Adapter) rewrite(ctx context.Context, d *draft, pg page, p priority) error {
	if !d.opened.IsZero() {
		if err := a.stopStream(ctx, d.at, d.ts); err != nil {
			return err
		}
		d.opened = time.Time{}
	}
	return a.update(ctx, d.at, d.ts, pg, p)
}

// complete turns a draft's preview into the reply. If anything is in the way, the reply is posted and the preview removed.
func (a *Adapter) complete(ctx context.Context, at place, name string, pg page, p priority) (ts string, err error) {
	d := a.draft(name, at)
	d.over.Store(true)
	select {
	case d.busy <- struct{}{}:
		// The record goes first: while it exists, a restart would delete the message.
		if d.ts != "" && a.forgetPreview(ctx, name) == nil && a.rewrite(ctx, d, pg, p) == nil {
			ts, d.ts = d.ts, ""
		}
		left := d.ts != ""
		if <-d.busy; ts != "" {
			return ts, nil
		} else if !left {
			return a.post(ctx, at, pg, p)
		}
	case <-time.After(previewGrace):
	}
	a.jobs.start(func(ctx context.Context) { a.withdraw(ctx, name, d) })
	return a.post(ctx, at, pg, p)
}

// withdraw removes the preview of a draft that is over.
func (a *Adapter) withdraw(ctx context.Context, name string, d *draft) {
	select {
	case d.busy <- struct{}{}:
	case <-ctx.Done():
		return
	}
	ts, streaming := d.ts, !d.opened.IsZero()
	d.ts = ""
	if <-d.busy; ts == "" {
		return
	}
	if streaming {
		a.note(a.stopStream(ctx, d.at, ts))
	}
	a.note(a.insist(ctx, "chat.delete", a.deletion(d.at, ts)))
	a.note(a.forgetPreview(ctx, name))
}

func (a *Adapter) forgetPreview(ctx context.Context, name string) error {
	return a.options.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		store.SlackPreviews.Delete(tx, name)
		return nil
	})
}

// cleanUp removes the half-written replies that a crash left showing.
func (a *Adapter) cleanUp(ctx context.Context) error {
	var left []store.Row[string, store.SlackPreview]
	err := a.options.Store.View(ctx, store.Global, func(tx *store.Tx) error {
		left = store.SlackPreviews.All(tx)
		return nil
	})
	for _, row := range left {
		if row.Value.Process != a.process {
			d := &draft{at: place{channel: row.Value.Channel}, busy: make(chan struct{}, 1), ts: row.Value.TS, opened: time.Now()}
			a.jobs.start(func(ctx context.Context) { a.withdraw(ctx, row.Key, d) })
		}
	}
	return err
}
