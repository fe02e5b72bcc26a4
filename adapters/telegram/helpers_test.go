package telegram_test

import (
	"bytes"
	"context"
	"image"
	"image/jpeg"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/adapters/telegram"
	"remora/internal/chat"
	"remora/test/kit/rig"
	"remora/test/kit/telegramtest"
)

// lastRequest returns all the text that the model was last given.
func lastRequest(r *rig.Rig) string {
	requests := r.Model.Requests()
	var b strings.Builder
	for _, msg := range requests[len(requests)-1].Messages {
		for _, part := range msg.Parts {
			b.WriteString(part.Text + "\n")
		}
		for _, result := range msg.Results {
			b.WriteString(result.Text + "\n")
		}
	}
	return b.String()
}

func inOrder(text string, pieces ...string) bool {
	for _, piece := range pieces {
		var found bool
		if _, text, found = strings.Cut(text, piece); !found {
			return false
		}
	}
	return true
}

// inbox records what an adapter hands over.
type inbox struct {
	messages chan chat.Incoming
	moves    chan [2]string
	// refuse, if set, may fail a message before it is stored.
	refuse func(chat.Incoming) error
}

func (in *inbox) Receive(_ context.Context, msg chat.Incoming) error {
	if in.refuse != nil {
		if err := in.refuse(msg); err != nil {
			return err
		}
	}
	in.messages <- msg
	return nil
}

func (*inbox) Press(_ context.Context, press chat.Press) (string, error) {
	return string(press.From.ID) + " pressed " + press.Button + " on " + press.Ref + " in " + press.At.String(), nil
}

func (in *inbox) Moved(_ context.Context, from, to chat.Address) error {
	in.moves <- [2]string{from.Chat, to.Chat}
	return nil
}

func (*inbox) Commands(string) []chat.Command {
	return []chat.Command{{Name: "help", Description: "Help"}}
}

// run connects an adapter until the test ends.
func run(t *testing.T, adapter *telegram.Adapter, refuse func(chat.Incoming) error) *inbox {
	in := &inbox{messages: make(chan chat.Incoming, 2000), moves: make(chan [2]string, 10), refuse: refuse}
	done := make(chan error)
	go func() { done <- adapter.Run(t.Context(), in) }()
	t.Cleanup(func() {
		if err := <-done; err != nil {
			t.Error(err)
		}
	})
	return in
}

var home = chat.Address{Platform: "telegram", Chat: "1"}

// sendAll sends every part of a message, and returns the last one's ref.
func sendAll(t interface{ Fatal(...any) }, adapter *telegram.Adapter, to chat.Address, msg chat.Outgoing) string {
	for part := 0; ; part++ {
		receipt, err := adapter.Send(context.Background(), to, msg, part)
		if err != nil {
			t.Fatal(err)
		}
		if !receipt.More {
			return receipt.Ref
		}
	}
}

func texts(messages []telegramtest.Message) (all []string) {
	for _, msg := range messages {
		all = append(all, msg.Text)
	}
	return all
}

func picture(width, height int) []byte {
	var b bytes.Buffer
	_ = jpeg.Encode(&b, image.NewGray(image.Rect(0, 0, width, height)), nil)
	return b.Bytes()
}

func spool(t *testing.T, name string, kind chat.Kind, content []byte) chat.File {
	path := filepath.Join(t.TempDir(), "spooled")
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
	return chat.File{Path: path, Name: name, Kind: kind, Size: int64(len(content))}
}
