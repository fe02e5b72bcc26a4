package console

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"remora/adapters/sharedstate"
)

const (
	// A page that falls this far behind is cut off. It reconnects and starts afresh.
	backlog = 256
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 20 * time.Second
)

// hub passes server-sent events to the open pages.
type hub struct {
	// shared, if set, carries events between the bot's processes.
	shared sharedstate.State
	log    *slog.Logger

	mu    sync.Mutex
	pages map[chan []byte]bool
}

func (h *hub) join() chan []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	page := make(chan []byte, backlog)
	h.pages[page] = true
	return page
}

func (h *hub) leave(page chan []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.pages, page)
}

func (h *hub) send(frame []byte) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for page := range h.pages {
		select {
		case page <- frame:
		default:
			delete(h.pages, page)
			close(page)
		}
	}
}

// Publish sends data, as JSON, to the open pages' listeners for event. It waits for
// no page and nothing is replayed: a page hears "snapshot" each time that it connects.
func (h *hub) Publish(event string, data any) {
	frame := h.frame(event, data)
	if h.shared == nil {
		h.send(frame)
	} else if err := h.shared.Announce(context.Background(), platform, frame); err != nil {
		h.log.Warn("a console event was dropped", "event", event, "error", err)
	}
}

// PublishHere is Publish for the pages that this process serves.
func (h *hub) PublishHere(event string, data any) { h.send(h.frame(event, data)) }

func (h *hub) frame(event string, data any) []byte {
	encoded, err := json.Marshal(data)
	if err != nil {
		h.log.Error("a console event was dropped", "event", event, "error", err)
		return nil
	}
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", event, encoded)
}

// relay passes on what the bot's processes announce. After a gap the pages start afresh.
func (c *Console) relay(ctx context.Context) {
	c.shared.Listen(ctx, platform, func(frame []byte) {
		if frame != nil {
			c.events.send(frame)
		} else if page, err := c.page(ctx, 0); err == nil {
			c.PublishHere("snapshot", page)
		}
	})
}

func (c *Console) serveEvents(w http.ResponseWriter, r *http.Request) {
	// Joining first may repeat a change, but misses none.
	frames := c.events.join()
	defer c.events.leave(frames)
	page, err := c.page(r.Context(), 0)
	if err != nil {
		c.Reply(w, r, nil, err)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("X-Accel-Buffering", "no")
	tick := time.NewTicker(heartbeat)
	defer tick.Stop()
	for frame, open := c.frame("snapshot", page), true; open; {
		if _, err := w.Write(frame); err != nil || http.NewResponseController(w).Flush() != nil {
			return
		}
		select {
		case frame, open = <-frames:
		case <-tick.C:
			frame = []byte(":\n\n")
		case <-r.Context().Done():
			return
		}
	}
}
