package console

import (
	"context"
	"net/http"
	"slices"
	"sync"
	"time"

	"remora/adapters/sharedstate"
	"remora/internal/chat"
	"remora/store"
)

const (
	// messagesKept bounds the chat. A message's files go with it.
	messagesKept = 2000
	pageSize     = 60
	draftsKept   = 16
)

// message is a message on the console, which has no platform to keep it.
type message struct {
	At time.Time `json:"at"`
	// From and Key are set on the person's messages, whose Text is plain.
	From *chat.User `json:"from,omitempty"`
	Key  string     `json:"key,omitempty"`
	// Pending is set until the inbox has the message.
	Pending bool            `json:"pending,omitempty"`
	Text    string          `json:"text,omitempty"`
	Files   []storedFile    `json:"files,omitempty"`
	Buttons [][]chat.Button `json:"buttons,omitempty"`
	Steps   []chat.Step     `json:"steps,omitempty"`
}

// storedFile is the console's own copy of a file. ID and Thumbnail are names in its folder.
type storedFile struct {
	ID        string `json:"id"`
	Thumbnail string `json:"thumbnail,omitempty"`
	Name      string `json:"name"`
	Size      int64  `json:"size"`
	Width     int    `json:"width,omitempty"`
	Height    int    `json:"height,omitempty"`
}

// messages is in the console's chat, under the empty key.
var messages = store.NewLog[string]("console", store.Rules[message]{Forget: store.Erased, Lost: "history"})

type entry = store.Entry[message]

// history keeps the chat's messages, and tells the open pages of each change.
type history struct {
	store  *store.Store
	files  fileStore
	events *hub
	// order makes pages hear of changes in the order that they were saved.
	order sync.Mutex
	// completed holds the latest drafts that have been sent, whose late previews are dropped.
	completed *sharedstate.Table[[]string]
}

// post saves a message, in place of the one numbered edit if that is still there,
// and shows it. A message of the person's that is already saved is left as it is.
func (h *history) post(ctx context.Context, msg message, edit uint64, draft string) (seq uint64, err error) {
	h.order.Lock()
	defer h.order.Unlock()
	var unused []storedFile
	var language string
	err = h.store.Write(ctx, home.InitialID(), func(tx *store.Tx) {
		language = chatLanguage(tx)
		if first, repeated := sentBefore(tx, msg.Key); repeated {
			unused, seq, msg = msg.Files, first.Seq, first.Value
		} else if old, found := messages.Get(tx, "", edit); found && old.From == nil {
			seq, msg.At, msg.Files = edit, old.At, append(old.Files, msg.Files...)
			messages.Put(tx, "", seq, msg)
		} else {
			seq = messages.Append(tx, "", msg)
			if seq > messagesKept {
				unused = drop(tx, seq-messagesKept)
			}
		}
	})
	if err != nil {
		return 0, err
	}
	h.files.remove(unused...)
	if draft != "" {
		// If this fails, a late preview may show for a few seconds.
		_ = h.completed.Change(ctx, "", func(drafts *[]string) { *drafts = append((*drafts)[max(0, len(*drafts)-draftsKept):], draft) })
	}
	h.events.Publish("message", messageEvent{present(entry{Seq: seq, Value: msg}), draft, language})
	return seq, nil
}

// sentBefore finds the message that a page is sending again because it heard no answer.
func sentBefore(tx *store.Tx, key string) (entry, bool) {
	if key != "" {
		for _, e := range messages.Newest(tx, "", pageSize) {
			if e.Value.Key == key {
				return e, true
			}
		}
	}
	return entry{}, false
}

// drop deletes a message, and returns the files to remove once that is committed.
func drop(tx *store.Tx, seq uint64) []storedFile {
	old, _ := messages.Get(tx, "", seq)
	messages.Delete(tx, "", seq)
	return old.Files
}

func (h *history) erase(ctx context.Context, seq uint64) error {
	h.order.Lock()
	defer h.order.Unlock()
	var unused []storedFile
	err := h.store.Write(ctx, home.InitialID(), func(tx *store.Tx) { unused = drop(tx, seq) })
	if err == nil {
		h.files.remove(unused...)
		h.events.Publish("delete", seq)
	}
	return err
}

// Expire removes the messages older than life, with the console's copies of their
// files, and reports whether any are left. It does nothing in another chat, or for a life of zero.
func (h *history) Expire(ctx context.Context, id chat.ID, life time.Duration) (left bool, err error) {
	if id != home.InitialID() || life == 0 {
		return false, nil
	}
	var unused []storedFile
	err = h.store.Write(ctx, id, func(tx *store.Tx) {
		left = messages.Expire(tx, "", func(msg message) bool {
			stale := time.Since(msg.At) > life && !msg.Pending
			if stale {
				unused = append(unused, msg.Files...)
			}
			return stale
		})
	})
	if err == nil {
		h.files.remove(unused...)
	}
	return left, err
}

// Preview implements chat.Adapter.
func (h *history) Preview(ctx context.Context, _ chat.Address, draft, text string) error {
	event := draftEvent{draft, render(text)}
	h.order.Lock()
	defer h.order.Unlock()
	var late bool
	err := h.completed.Change(ctx, "", func(drafts *[]string) { late = slices.Contains(*drafts, draft) })
	if err == nil && !late {
		h.events.Publish("draft", event)
	}
	return err
}

// page returns the messages before a number, or the newest.
func (h *history) page(ctx context.Context, before uint64) (messagePage, error) {
	var entries []entry
	page := messagePage{Messages: []messageView{}}
	err := h.store.Read(ctx, home.InitialID(), func(tx *store.Tx) {
		if end := messages.Last(tx, "") + 1; before == 0 || before > end {
			before = end
		}
		after := before - 1 - min(before-1, pageSize)
		entries = messages.After(tx, "", after, pageSize)
		oldest := messages.After(tx, "", 0, 1)
		if len(oldest) > 0 && oldest[0].Seq <= after {
			page.Earlier = after + 1
		}
	})
	for _, e := range entries {
		if e.Seq < before {
			page.Messages = append(page.Messages, present(e))
		}
	}
	return page, err
}

func (h *history) listMessages(r *http.Request) (messagePage, error) {
	return h.page(r.Context(), parseRef(r.FormValue("before")))
}
