package console

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"sync"
	"time"
)

const (
	// A page that falls this far behind is cut off. It reconnects and starts afresh.
	backlog = 256
	// heartbeat keeps proxies from closing a quiet stream.
	heartbeat = 20 * time.Second
)

// hub passes server-sent events to the open pages.
type hub struct {
	mu    sync.Mutex
	pages map[chan []byte]bool
}

func (h *hub) join() chan []byte {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.pages == nil {
		h.pages = map[chan []byte]bool{}
	}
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

// relay passes on what the bot's processes announce. After a gap the pages start afresh.
func (c *Console) relay(ctx context.Context) {
	c.options.Board.Listen(ctx, platform, func(frame []byte) {
		if frame != nil {
			c.events.send(frame)
		} else if page, err := c.page(ctx, 0); err == nil {
			c.events.send(c.frame("snapshot", page))
		}
	})
}

// Publish sends data, as JSON, to the open pages' listeners for event. It waits for
// no page and nothing is replayed: a page hears "snapshot" each time that it connects.
func (c *Console) Publish(event string, data any) {
	frame := c.frame(event, data)
	if c.options.Board == nil {
		c.events.send(frame)
	} else if err := c.options.Board.Announce(context.Background(), platform, frame); err != nil {
		c.options.Log.Warn("a console event was dropped", "event", event, "error", err)
	}
}

func (c *Console) frame(event string, data any) []byte {
	encoded, err := json.Marshal(data)
	if err != nil {
		c.options.Log.Error("a console event was dropped", "event", event, "error", err)
		return nil
	}
	return fmt.Appendf(nil, "event: %s\ndata: %s\n\n", event, encoded)
}

func (c *Console) serveEvents(w http.ResponseWriter, r *http.Request) {
	// Joining first may repeat a change, but misses none.
	frames := c.events.join()
	defer c.events.leave(frames)
	page, err := c.page(r.Context(), 0)
	if err != nil {
		c.fail(w, r, err)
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
