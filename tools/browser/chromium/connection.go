package chromium

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
)

// largestMessage bounds what a page can make the bot hold. A screenshot is one message.
const largestMessage = 48 << 20

var errGone = errors.New("the browser has ended")

// connection speaks the DevTools protocol over a pair of pipes. It queues nothing:
// an event is handled before the next is read.
type connection struct {
	// out lets one write through at a time.
	out *io.PipeWriter
	// alive ends when nothing more can be read.
	alive context.Context

	mu      sync.Mutex
	last    int
	pending map[int]chan message
	handle  func(message)
}

type message struct {
	ID      int                       `json:"id,omitempty"`
	Session string                    `json:"sessionId,omitempty"`
	Method  string                    `json:"method,omitempty"`
	Params  json.RawMessage           `json:"params,omitempty"`
	Result  json.RawMessage           `json:"result,omitempty"`
	Error   *struct{ Message string } `json:"error,omitempty"`
}

// params writes a call's parameters into a JSON template, each value as JSON.
func params(template string, values ...any) json.RawMessage {
	encoded := make([]any, len(values))
	for i, value := range values {
		encoded[i], _ = json.Marshal(value)
	}
	return fmt.Appendf(nil, template, encoded...)
}

func (c *connection) read(in io.Reader) {
	messages := bufio.NewScanner(in)
	messages.Buffer(nil, largestMessage)
	messages.Split(func(data []byte, _ bool) (int, []byte, error) {
		if end := bytes.IndexByte(data, 0); end >= 0 {
			return end + 1, data[:end], nil
		}
		return 0, nil, nil
	})
	for messages.Scan() {
		var m message
		if json.Unmarshal(messages.Bytes(), &m) != nil {
			continue
		}
		c.mu.Lock()
		waiter, handle := c.pending[m.ID], c.handle
		delete(c.pending, m.ID)
		c.mu.Unlock()
		if waiter != nil {
			waiter <- m
		} else if m.Method != "" && handle != nil {
			handle(m)
		}
	}
}

func (c *connection) listen(handle func(message)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.handle = handle
}

// send makes a call whose answer goes to reply, which may be nil. A failure shows as the connection closing.
func (c *connection) send(session, method string, args json.RawMessage, reply chan message) {
	c.mu.Lock()
	c.last++
	id := c.last
	if reply != nil {
		c.pending[id] = reply
	}
	c.mu.Unlock()
	line, _ := json.Marshal(message{ID: id, Session: session, Method: method, Params: args})
	_, _ = c.out.Write(append(line, 0))
}

// protocolError is the browser's own answer to a call that it could not carry out.
type protocolError string

func (e protocolError) Error() string { return string(e) }

func (c *connection) call(ctx context.Context, session, method string, args json.RawMessage, result any) error {
	reply := make(chan message, 1)
	c.send(session, method, args, reply)
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-c.alive.Done():
		return errGone
	case m := <-reply:
		if m.Error != nil {
			return protocolError(method + ": " + m.Error.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(m.Result, result)
	}
}
