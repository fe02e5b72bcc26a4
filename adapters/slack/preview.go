package slack

import (
	"context"
	"errors"
	"strings"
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

// draft is a reply in the making. One process may preview it and another complete it.
type draft struct {
	Showing showing
	Seen    time.Time
	// Busy is set while a preview is in flight, Over once no more may begin, and
	// Overtaken if the one in flight is to remove its message.
	Busy, Over, Overtaken bool
}

// showing is a draft's message: a stream where Slack has them, else one that is edited.
type showing struct {
	TS, Text string
	// Opened is when its stream began, or zero if none is open.
	Opened time.Time
}

// Preview implements chat.Adapter.
func (a *Adapter) Preview(ctx context.Context, to chat.Address, name, text string) error {
	at, err := a.locate(ctx, to)
	if err != nil {
		return err
	}
	var s showing
	var free bool
	err = a.drafts.Change(ctx, name, func(d *draft) {
		free = !d.Busy && !d.Over
		if free {
			s, d.Busy, d.Seen = d.Showing, true, time.Now()
		}
	})
	if err != nil || !free {
		return err
	}
	a.watchDraft(at, name)
	a.setThinking(ctx, at, true)
	text = strings.ToValidUTF8(text[:min(len(text), streamBytes)], "")
	if strings.TrimSpace(text) != "" && text != s.Text {
		if s.TS == "" {
			err = a.openPreview(ctx, at, name, &s, text)
		} else {
			err = a.growPreview(ctx, at, &s, text)
		}
		if err == nil {
			s.Text = text
		}
	}
	var overtaken bool
	unsaved := a.drafts.Change(context.WithoutCancel(ctx), name, func(d *draft) {
		d.Busy, overtaken = false, d.Overtaken
		if !overtaken {
			d.Showing = s
		}
	})
	if overtaken || unsaved != nil {
		a.jobs.start(func(ctx context.Context) { a.withdraw(ctx, at, name, s) })
	}
	return errors.Join(err, unsaved)
}

// watchDraft has a draft's preview removed if no reply comes to replace it.
func (a *Adapter) watchDraft(at place, name string) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if expiry := a.expiries[name]; expiry != nil {
		expiry.Reset(draftLife)
		return
	}
	a.expiries[name] = a.jobs.after(draftLife, func(ctx context.Context) {
		a.mu.Lock()
		delete(a.expiries, name)
		a.mu.Unlock()
		if s, quiet := a.expire(ctx, name); quiet {
			a.withdraw(ctx, at, name, s)
		}
	})
}

// expire ends a draft if it has gone quiet, and returns what it left showing.
func (a *Adapter) expire(ctx context.Context, name string) (s showing, quiet bool) {
	err := a.drafts.Change(ctx, name, func(d *draft) {
		quiet = time.Since(d.Seen) >= draftLife
		if quiet {
			s, *d = d.Showing, draft{}
		}
	})
	return s, quiet && err == nil
}

func (a *Adapter) openPreview(ctx context.Context, at place, name string, s *showing, text string) (err error) {
	if s.TS, err = a.startStream(ctx, at, slack.MsgOptionChunks(slack.NewMarkdownTextChunk(defuse(text)))); err == nil {
		s.Opened = time.Now()
	} else if mayShow(err) {
		return err
	} else if s.TS, err = a.post(ctx, at, firstPage(text), spare); err != nil {
		return err
	}
	return a.options.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		SlackPreviews.Put(tx, name, SlackPreview{Channel: at.channel, TS: s.TS})
		return nil
	})
}

func (a *Adapter) growPreview(ctx context.Context, at place, s *showing, text string) error {
	// A model that is tried again starts over, which a stream cannot.
	if added, grew := strings.CutPrefix(defuse(text), defuse(s.Text)); grew && time.Since(s.Opened) < streamLife {
		err := a.appendStream(ctx, at, s.TS, slack.NewMarkdownTextChunk(added))
		if err == nil || verdict(err).RetryAfter > 0 {
			return err
		}
	}
	return a.rewrite(ctx, at, s, firstPage(text), spare)
}

func (a *Adapter) rewrite(ctx context.Context, at place, s *showing, pg page, p priority) error {
	if !s.Opened.IsZero() {
		if err := a.stopStream(ctx, at, s.TS); err != nil {
			return err
		}
		s.Opened = time.Time{}
	}
	return a.update(ctx, at, s.TS, pg, p)
}

// complete turns a draft's preview into the reply. If anything is in the way, the reply is posted and the preview removed.
func (a *Adapter) complete(ctx context.Context, at place, name string, pg page, p priority) (ts string, err error) {
	s, err := a.claim(ctx, name)
	if err != nil {
		return "", err
	}
	if s.TS != "" {
		// The record goes first: while it exists, a restart would delete the message.
		if a.forgetPreview(ctx, name) == nil && a.rewrite(ctx, at, &s, pg, p) == nil {
			return s.TS, nil
		}
		a.jobs.start(func(ctx context.Context) { a.withdraw(ctx, at, name, s) })
	}
	return a.post(ctx, at, pg, p)
}

// claim ends a draft and takes its message over, unless a preview in flight keeps it too long.
func (a *Adapter) claim(ctx context.Context, name string) (s showing, err error) {
	for began := time.Now(); ; sleep(ctx, previewGrace/25) {
		var wait bool
		err = a.drafts.Change(ctx, name, func(d *draft) {
			s, d.Over, d.Seen = showing{}, true, time.Now()
			wait = d.Busy && time.Since(began) < previewGrace && ctx.Err() == nil
			if !d.Busy {
				s, d.Showing = d.Showing, showing{}
			} else if !wait {
				d.Overtaken, d.Showing = true, showing{}
			}
		})
		if err != nil || !wait {
			return s, err
		}
	}
}

// withdraw removes the preview of a draft that is over.
func (a *Adapter) withdraw(ctx context.Context, at place, name string, s showing) {
	if s.TS == "" {
		return
	}
	if !s.Opened.IsZero() {
		a.note(a.stopStream(ctx, at, s.TS))
	}
	a.note(a.insist(ctx, "chat.delete", a.deletion(at, s.TS)))
	a.note(a.forgetPreview(ctx, name))
}

func (a *Adapter) forgetPreview(ctx context.Context, name string) error {
	return a.options.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		SlackPreviews.Delete(tx, name)
		return nil
	})
}

// cleanUp removes the half-written replies that a crash left showing.
func (a *Adapter) cleanUp(ctx context.Context) error {
	var left []store.Row[string, SlackPreview]
	err := a.options.Store.View(ctx, store.Global, func(tx *store.Tx) error {
		left = SlackPreviews.All(tx)
		return nil
	})
	for _, row := range left {
		if _, quiet := a.expire(ctx, row.Key); quiet {
			s := showing{TS: row.Value.TS, Opened: time.Now()}
			a.jobs.start(func(ctx context.Context) { a.withdraw(ctx, place{channel: row.Value.Channel}, row.Key, s) })
		}
	}
	return err
}

// keepClean cleans up after other processes, which may end at any time.
func (a *Adapter) keepClean(ctx context.Context) {
	for sleep(ctx, draftLife) {
		a.note(a.cleanUp(ctx))
	}
}
