package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/test/kit/consoletest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

const erasedWord = "zqmarmalade"

func TestForgetLeavesNoByteInTheDataFolder(t *testing.T) {
	t.Parallel()
	b := newStorageBot(t)
	page := consoletest.Open(t, b.Start().AwaitOutput(consoletest.Printed)[1])
	b.talkAtLength()
	b.echoes(b.ben, strings.Repeat(erasedWord+" ", 300))
	b.ben.Send(telegramtest.File{Kind: "document", Name: erasedWord + ".txt", Content: []byte(erasedWord), Caption: "read " + erasedWord})
	b.ben.Await("re: ")
	for _, call := range [][2]string{
		{"remember", `{"note":"Likes WORD"}`},
		{"write_file", `{"path":"WORD.txt","content":"first WORD"}`},
		{"run_shell", `{"command":"echo second WORD > WORD.txt"}`},
		{"todo_write", `{"todos":[{"id":"1","text":"buy WORD","status":"pending"}]}`},
	} {
		b.call(b.ben, call[0], strings.ReplaceAll(call[1], "WORD", erasedWord))
	}
	// A damaged file is kept aside, a reply is refused, and a file waits to be sent.
	b.zeroPages("doomed")
	expectCommand(t, b.Bot, 0, "The damaged file is kept", "salvage")
	b.ben.Await("was damaged on the server")
	b.telegram.Fail("sendDocument", telegramtest.Fault{Code: 400, Description: "Bad Request: file is invalid"})
	b.call(b.ben, "send_file", fmt.Sprintf(`{"path":"%s.txt","caption":"%[1]s"}`, erasedWord))
	b.telegram.Fail("sendDocument", slices.Repeat([]telegramtest.Fault{{Code: 502}}, 100)...)
	asked := time.Now()
	b.ben.Topic(7).Say(fmt.Sprintf(`do send_file {"path":"attachments/%s.txt","caption":"%[1]s"}`, erasedWord))
	b.telegram.AwaitCall("sendDocument", asked)
	page.Send("about "+erasedWord, consoletest.Upload{Name: erasedWord + ".txt", Content: []byte(erasedWord)})
	page.Await("re: ")
	if held := b.filesHolding(erasedWord); len(held) < 6 {
		t.Fatalf("only these hold the word: %v", held)
	}

	page.Send("/forget")
	page.Tap(page.AwaitButton("Erase everything"), "Erase everything")
	page.Await("are erased")
	b.forget(b.ben)
	b.ben.Await("are erased")
	if held := b.filesHolding(erasedWord); held != nil {
		t.Errorf("these still hold the word: %v", held)
	}
	if b.filesHolding("cem was here") == nil {
		t.Error("another chat's words went too")
	}
}

func TestForgetLeavesNoByteAfterAKillAtAnyWrite(t *testing.T) {
	t.Parallel()
	// An erasure takes about ten writes, and an even point is just after one.
	for point := 6; point <= 22; point += 2 {
		t.Run(fmt.Sprint(point), func(t *testing.T) {
			t.Parallel()
			b := newStorageBot(t)
			b.Start()
			b.echoes(b.ben, strings.Repeat(erasedWord+" ", 300))
			b.ben.Say("/forget")
			card := b.ben.AwaitButton("Erase everything")
			b.Stop()
			plain := b.Binary
			b.Binary, b.Env = process.Build(t, "remora/test/e2e/crashbot"), append(b.Env, fmt.Sprint("CRASH_AT=", point))
			b.ben.Press(card, "Erase everything")
			b.Launch()
			erased := func(m telegramtest.Message) bool { return strings.Contains(m.Text, "are erased") }
			b.until("it is killed or done", func() bool {
				select {
				case <-b.Exited():
					return true
				default:
					return slices.ContainsFunc(b.ben.Messages(), erased)
				}
			})
			b.Kill()
			b.Binary = plain
			b.Start()
			b.ben.AwaitMatch("the notice", erased)
			if held := b.filesHolding(erasedWord); held != nil {
				t.Errorf("these still hold the word: %v", held)
			}
		})
	}
}
