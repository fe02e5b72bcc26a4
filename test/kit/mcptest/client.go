package mcptest

import (
	_ "embed"
	"encoding/json"
	"io"
	"os/exec"
	"strings"
	"testing"
	"time"
)

//go:embed client.mjs
var script string

// Target is a server: at URL, or else started by Command.
type Target struct {
	URL, Token string
	Command    []string
	Dir        string
	Env        []string
	// Answers, if any, make it a client that can elicit. They are "accept" or "decline", in turn.
	Answers []string
}

// Client is the TypeScript SDK's. It is for one goroutine.
type Client struct {
	t       testing.TB
	in      io.WriteCloser
	replies chan Reply
	early   []Reply
	last    int
}

// Reply is the end of a request, or news of its progress.
type Reply struct {
	ID              int
	Progress, Error string
	IsError         bool
	Tools           []struct{ Name string }
	Content         []struct {
		Type, Text, URI string
		Data            []byte
	}
	Contents []struct{ Blob []byte }
	// Questions are those that the server elicited.
	Questions []string
}

// Text is a result's first block, or the error.
func (r Reply) Text() string {
	if len(r.Content) == 0 {
		return r.Error
	}
	return r.Content[0].Text
}

// Connect starts a client that ends with the test.
func Connect(t testing.TB, target Target) *Client {
	t.Helper()
	where, _ := json.Marshal(target)
	cmd := exec.Command("node", "--input-type=module", "--eval", script, string(where))
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = installed(t, "../.."), t.Output(), time.Second
	c := &Client{t: t, replies: make(chan Reply, 1000)}
	c.in, _ = cmd.StdinPipe()
	out, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		defer close(c.replies)
		for lines := json.NewDecoder(out); ; {
			var reply Reply
			if lines.Decode(&reply) != nil {
				return
			}
			c.replies <- reply
		}
	}()
	t.Cleanup(func() {
		c.Close()
		_ = cmd.Wait()
	})
	return c
}

// Close disconnects, as when a desktop program quits.
func (c *Client) Close() { _ = c.in.Close() }

func (c *Client) send(id int, method, params string) int {
	line, err := json.Marshal(struct {
		ID     int             `json:"id"`
		Method string          `json:"method"`
		Params json.RawMessage `json:"params"`
	}{id, method, json.RawMessage(params)})
	if err == nil {
		_, err = c.in.Write(append(line, '\n'))
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return id
}

// Do calls one of the client's methods, such as listTools, and waits for it.
func (c *Client) Do(method, params string) Reply {
	c.t.Helper()
	c.last++
	return c.Await(c.send(c.last, method, params))
}

// Start calls a tool, and returns an id for Await, AwaitProgress and Abort.
func (c *Client) Start(tool, args string) int {
	c.last++
	return c.send(c.last, "callTool", `{"name":"`+tool+`","arguments":`+args+`}`)
}

// Call calls a tool and waits for it.
func (c *Client) Call(tool, args string) Reply {
	c.t.Helper()
	return c.Await(c.Start(tool, args))
}

// Abort cancels a call.
func (c *Client) Abort(id int) { c.send(id, "abort", "{}") }

// Await waits for the end of a request.
func (c *Client) Await(id int) Reply {
	c.t.Helper()
	return c.await(func(r Reply) bool { return r.ID == id && r.Progress == "" })
}

// AwaitProgress waits for a progress notification that holds text.
func (c *Client) AwaitProgress(id int, text string) {
	c.t.Helper()
	c.await(func(r Reply) bool { return r.ID == id && strings.Contains(r.Progress, text) })
}

func (c *Client) await(match func(Reply) bool) Reply {
	c.t.Helper()
	timeout := time.After(time.Minute)
	for i := 0; ; i++ {
		if i == len(c.early) {
			var reply Reply
			select {
			case reply = <-c.replies:
			case <-timeout:
			}
			if reply.ID == 0 {
				c.t.Fatalf("the client never heard what was awaited; it heard %.2000v", c.early)
			}
			c.early = append(c.early, reply)
		}
		if match(c.early[i]) {
			return c.early[i]
		}
	}
}
