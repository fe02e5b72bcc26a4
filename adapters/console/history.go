package console

import (
	"context"
	"net/http"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

const (
	// messagesKept bounds the chat. A message's files go with it.
	messagesKept = 2000
	pageSize     = 60
	draftsKept   = 16
)

type entry = store.Entry[ConsoleMessage]

// post saves a message, in place of the one numbered edit if that is still there,
// and shows it. A message of the person's that is already saved is left as it is.
func (c *Console) post(ctx context.Context, msg ConsoleMessage, edit uint64, draft string) (seq uint64, err error) {
	c.order.Lock()
	defer c.order.Unlock()
	var unused []ConsoleFile
	var language string
	err = c.options.Store.Update(ctx, home.Mint(), func(tx *store.Tx) error {
		language = chatLanguage(tx)
		if first, repeated := sentBefore(tx, msg.Key); repeated {
			unused, seq, msg = msg.Files, first.Seq, first.Value
		} else if old, found := ConsoleMessages.Get(tx, "", edit); found && old.From == nil {
			seq, msg.At, msg.Files = edit, old.At, append(old.Files, msg.Files...)
			ConsoleMessages.Put(tx, "", seq, msg)
		} else if seq = ConsoleMessages.Append(tx, "", msg); seq > messagesKept {
			unused = drop(tx, seq-messagesKept)
		}
		return nil
	})
	if err != nil {
		return 0, err
	}
	c.files.remove(unused...)
	if draft != "" {
		// If this fails, a late preview may show for a few seconds.
		_ = c.completed.Change(ctx, "", func(drafts *[]string) { *drafts = append((*drafts)[max(0, len(*drafts)-draftsKept):], draft) })
	}
	c.Publish("message", messageEvent{present(entry{Seq: seq, Value: msg}), draft, language})
	return seq, nil
}

// sentBefore finds the message that a page is sending again because it heard no answer.
func sentBefore(tx *store.Tx, key string) (entry, bool) {
	if key != "" {
		for _, e := range ConsoleMessages.Newest(tx, "", pageSize) {
			if e.Value.Key == key {
				return e, true
			}
		}
	}
	return entry{}, false
}

// drop deletes a message, and returns the files to remove once that is committed.
func drop(tx *store.Tx, seq uint64) []ConsoleFile {
	old, _ := ConsoleMessages.Get(tx, "", seq)
	ConsoleMessages.Delete(tx, "", seq)
	return old.Files
}

func (c *Console) erase(ctx context.Context, seq uint64) error {
	c.order.Lock()
	defer c.order.Unlock()
	var unused []ConsoleFile
	err := c.options.Store.Update(ctx, home.Mint(), func(tx *store.Tx) error {
		unused = drop(tx, seq)
		return nil
	})
	if err == nil {
		c.files.remove(unused...)
		c.Publish("delete", seq)
	}
	return err
}

// Expire removes the messages older than life, with the console's copies of their
// files, and reports whether any are left. It does nothing in another chat, or for a life of zero.
func (c *Console) Expire(ctx context.Context, id chat.ID, life time.Duration) (left bool, err error) {
	if id != home.Mint() || life == 0 {
		return false, nil
	}
	var unused []ConsoleFile
	err = c.options.Store.Update(ctx, id, func(tx *store.Tx) error {
		unused = nil
		left = ConsoleMessages.Expire(tx, "", func(msg ConsoleMessage) bool {
			stale := time.Since(msg.At) > life && !msg.Pending
			if stale {
				unused = append(unused, msg.Files...)
			}
			return stale
		})
		return nil
	})
	if err == nil {
		c.files.remove(unused...)
	}
	return left, err
}

// Preview implements chat.Adapter.
func (c *Console) Preview(ctx context.Context, _ chat.Address, draft, text string) error {
	event := draftEvent{draft, render(text)}
	c.order.Lock()
	defer c.order.Unlock()
	var late bool
	err := c.completed.Change(ctx, "", func(drafts *[]string) { late = slices.Contains(*drafts, draft) })
	if err == nil && !late {
		c.Publish("draft", event)
	}
	return err
}

// recover finishes what a crash cut short: messages that were saved but not
// handed over, and files that no message came to own.
func (c *Console) recover(ctx context.Context) error {
	var all []entry
	err := c.options.Store.View(ctx, home.Mint(), func(tx *store.Tx) error {
		all = ConsoleMessages.After(tx, "", 0, 0)
		return nil
	})
	if err != nil || len(all) == 0 {
		return err
	}
	owned := map[string]bool{}
	for _, e := range all {
		for _, file := range e.Value.Files {
			owned[file.ID], owned[file.Thumbnail] = true, true
		}
		if e.Value.Pending {
			if err := c.handOver(ctx, e.Seq); err != nil {
				return err
			}
		}
	}
	c.files.sweep(owned)
	return nil
}

// page returns the messages before a number, or the newest.
func (c *Console) page(ctx context.Context, before uint64) (messagePage, error) {
	var entries []entry
	page := messagePage{Messages: []messageView{}}
	err := c.options.Store.View(ctx, home.Mint(), func(tx *store.Tx) error {
		if end := ConsoleMessages.Last(tx, "") + 1; before == 0 || before > end {
			before = end
		}
		after := before - 1 - min(before-1, pageSize)
		entries = ConsoleMessages.After(tx, "", after, pageSize)
		oldest := ConsoleMessages.After(tx, "", 0, 1)
		if len(oldest) > 0 && oldest[0].Seq <= after {
			page.Earlier = after + 1
		}
		return nil
	})
	for _, e := range entries {
		if e.Seq < before {
			page.Messages = append(page.Messages, present(e))
		}
	}
	return page, err
}

func (c *Console) listMessages(r *http.Request) (messagePage, error) {
	return c.page(r.Context(), parseRef(r.FormValue("before")))
}
