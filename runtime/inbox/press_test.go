package inbox_test

import (
	"context"
	"sync/atomic"
	"testing"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/store"
	"remora/test/kit/rig"
)

func TestWhichPressesAct(t *testing.T) {
	var acted atomic.Int64
	r := rig.New(t, func(c *engine.Engine) {
		c.Add(engine.Feature{Actions: map[string]inbox.Handler{"count": func(context.Context, *inbox.Turn) error {
			acted.Add(1)
			return locales.New("press.used")
		}}})
	})
	r.Say("/help")
	r.Await("/stop")
	var drawings [2][]chat.Button
	r.Records(func(tx *store.Tx) {
		option := store.Option{Label: "x", Choice: store.Choice{Action: "count"}}
		for i := range drawings {
			drawings[i] = tx.Offer(chat.NewToken(), store.Menu{Conversation: rig.Home.Conversation(), At: rig.Home, Anyone: true}, []store.Option{option, option})[0]
		}
	})
	start, want := time.Now().Add(time.Hour), int64(0)
	for _, c := range []struct {
		name    string
		ms      time.Duration
		from    chat.User
		message string
		button  chat.Button
		acts    bool
	}{
		{"the first click", 0, rig.Owner, "1", drawings[0][0], true},
		{"the same button", 150, rig.Owner, "1", drawings[0][0], false},
		{"the one in its place", 300, rig.Owner, "1", drawings[1][0], false},
		{"any other of the redrawn message", 450, rig.Owner, "1", drawings[1][1], false},
		{"its neighbour", 500, rig.Owner, "1", drawings[0][1], true},
		{"someone else", 550, rig.Member, "1", drawings[1][0], true},
		{"another message", 600, rig.Owner, "2", drawings[1][1], true},
		{"the same button later", 1500, rig.Owner, "1", drawings[0][0], true},
		{"paging on", 2500, rig.Owner, "1", drawings[1][0], true},
	} {
		press := chat.Press{Key: chat.NewToken(), At: rig.Home, From: c.from, Button: c.button.ID, Ref: c.message, When: start.Add(c.ms * time.Millisecond)}
		if answer, err := r.Inbox.Press(t.Context(), press); answer != "" || err != nil {
			t.Fatalf("%s: %q, %v", c.name, answer, err)
		}
		// The worker keeps its order, so the press has been dealt with once this is.
		r.Say("/help")
		r.Await("/stop")
		if c.acts {
			want++
		}
		if acted.Load() != want {
			t.Fatalf("%s: %d presses have acted, want %d", c.name, acted.Load(), want)
		}
	}
}
