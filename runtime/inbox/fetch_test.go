package inbox_test

import (
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/engine"
	"remora/test/kit/rig"
)

var errStall = errors.New("the body stands still")

// outageBot is a bot whose downloads fail, by the file's name, until they are mended.
type outageBot struct {
	*rig.Rig
	mu     sync.Mutex
	faults map[string]error
	tries  map[string][]time.Time
}

type failingDownloads struct {
	chat.Adapter
	bot *outageBot
}

func (f failingDownloads) Download(ctx context.Context, file chat.Attachment) (io.ReadCloser, error) {
	f.bot.mu.Lock()
	defer f.bot.mu.Unlock()
	f.bot.tries[file.Name] = append(f.bot.tries[file.Name], time.Now())
	switch fault := f.bot.faults[file.Name]; {
	case errors.Is(fault, errStall):
		body, w := io.Pipe()
		context.AfterFunc(ctx, func() { w.CloseWithError(ctx.Err()) })
		return body, nil
	case fault != nil:
		return nil, fault
	}
	return f.Adapter.Download(ctx, file)
}

func withOutage(t *testing.T, faults map[string]error, test func(*testing.T, *outageBot)) {
	synctest.Test(t, func(t *testing.T) {
		b := &outageBot{faults: faults, tries: map[string][]time.Time{}}
		b.Rig = rig.New(t, func(c *engine.Engine) { c.AddAdapter(failingDownloads{c.Adapters[rig.Home.Platform], b}) })
		test(t, b)
	})
}

func (b *outageBot) file(name string) chat.Attachment {
	return b.Attach(name, chat.Document, []byte("words in "+name))
}

func (b *outageBot) mend() {
	b.mu.Lock()
	defer b.mu.Unlock()
	clear(b.faults)
}

func (b *outageBot) triesOf(name string) []time.Time {
	synctest.Wait()
	b.mu.Lock()
	defer b.mu.Unlock()
	return slices.Clone(b.tries[name])
}

// heard is all that the model has been told.
func (b *outageBot) heard() string {
	synctest.Wait()
	requests := b.Model.Requests()
	if len(requests) == 0 {
		return ""
	}
	var text strings.Builder
	for _, msg := range requests[len(requests)-1].Messages {
		for _, part := range msg.Parts {
			text.WriteString(part.Text + "\n")
		}
	}
	return text.String()
}

func TestADownloadIsTriedOftenForHalfAnHourWithOneNotice(t *testing.T) {
	for _, fault := range []error{errors.New("502"), errStall} {
		withOutage(t, map[string]error{"a.txt": fault}, func(t *testing.T, b *outageBot) {
			began := time.Now()
			b.Say("read this", b.file("a.txt"))
			time.Sleep(29 * time.Minute)
			tries := b.triesOf("a.txt")
			for i := 1; tries[i-1].Sub(began) < 4*time.Minute; i++ {
				if gap := tries[i].Sub(tries[i-1]); gap > 20*time.Second {
					t.Fatalf("%v: %v between tries", fault, gap)
				}
			}
			if shown := b.Messages(); len(shown) != 1 || !shown[0].Spare || len(shown[0].Buttons) != 1 {
				t.Fatalf("%v: the chat shows %+v", fault, shown)
			}
			time.Sleep(4 * time.Minute)
			b.Await("kept failing")
			b.Say("try again")
			if heard := b.heard(); !strings.Contains(heard, "read this") || b.Messages()[0].Buttons != nil {
				t.Errorf("%v: the model heard %q, and the notice is %+v", fault, heard, b.Messages()[0])
			}
		})
	}
}

func TestABlipAndAFinalFailureGetNoNoticeOfWaiting(t *testing.T) {
	withOutage(t, map[string]error{"a.txt": errors.New("502"), "b.txt": locales.Explain(errors.New("no such file"))}, func(t *testing.T, b *outageBot) {
		b.Say("", b.file("b.txt"))
		b.Await("no such file")
		b.Say("read this", b.file("a.txt"))
		time.Sleep(4 * time.Second)
		b.mend()
		time.Sleep(time.Minute)
		if heard := b.heard(); !strings.Contains(heard, "attachments/a.txt") || len(b.Messages()) != 2 || len(b.triesOf("b.txt")) != 1 {
			t.Errorf("the model heard %q, and the chat shows %+v", heard, b.Messages())
		}
	})
}

func TestAnAskedWaitHoldsAcrossRestartsAndAnAlbumsFilesComeOnce(t *testing.T) {
	withOutage(t, map[string]error{"b.txt": &chat.SendError{Err: errors.New("429"), RetryAfter: 45 * time.Second}}, func(t *testing.T, b *outageBot) {
		for _, name := range []string{"a.txt", "b.txt", "c.txt"} {
			b.Receive(chat.Incoming{Album: "trip", Text: "about " + name, Files: []chat.Attachment{b.file(name)}})
		}
		b.AwaitButton("Stop")
		for range 5 {
			b.Restart()
			time.Sleep(time.Second)
		}
		b.mend()
		b.Await("come through")
		heard, tries := b.heard(), b.triesOf("b.txt")
		saved, _ := filepath.Glob(b.Path("attachments/*"))
		if len(tries) != 2 || tries[1].Sub(tries[0]) < 45*time.Second || len(b.triesOf("a.txt")) != 1 || len(saved) != 3 || strings.Count(heard, "about ") != 3 {
			t.Errorf("tried at %v, saved %q, and the model heard %q", tries, saved, heard)
		}
	})
}

func TestCommandsAndOtherPeoplePassADownloadAndItsSenderWaits(t *testing.T) {
	withOutage(t, map[string]error{"a.txt": errStall}, func(t *testing.T, b *outageBot) {
		b.Say("first", b.file("a.txt"))
		b.Say("second")
		b.Say("/help")
		b.Receive(chat.Incoming{From: rig.Member, Text: "from Ben"})
		b.Await("/undo")
		b.Await("from Ben")
		if heard := b.heard(); strings.Contains(heard, "second") || len(b.triesOf("a.txt")) != 1 {
			t.Fatalf("during the first try the model heard %q", heard)
		}
		// Neither waiting message is the value that this asks for.
		b.Say("/secret KEY")
		b.mend()
		time.Sleep(time.Minute)
		heard := b.heard()
		if first := strings.Index(heard, "first"); first < 0 || strings.Index(heard, "second") < first || len(b.Secrets.Names(rig.Home.InitialID())) > 0 {
			t.Errorf("the model heard %q", heard)
		}
	})
}

func TestADownloadCanBeStopped(t *testing.T) {
	for way, later := range map[string]bool{"button": true, "/stop": false, "/new": false} {
		withOutage(t, map[string]error{"a.txt": errStall}, func(t *testing.T, b *outageBot) {
			b.Say("first", b.file("a.txt"))
			b.Say("second")
			notice := b.AwaitButton("Stop")
			time.Sleep(2 * time.Second)
			if way == "button" {
				b.Tap(notice, "Stop")
			} else {
				b.Say(way)
			}
			b.Await("no longer waiting")
			tries := len(b.triesOf("a.txt"))
			time.Sleep(time.Hour)
			if heard := b.heard(); strings.Contains(heard, "first") || strings.Contains(heard, "second") != later || len(b.triesOf("a.txt")) != tries {
				t.Errorf("after %s the model heard %q", way, heard)
			}
		})
	}
}

func TestAFileWithNoRoomIsToldAtOnceAndHoldsUpNoMessage(t *testing.T) {
	withOutage(t, nil, func(t *testing.T, b *outageBot) {
		// No disk has room for the size that it claims.
		file := b.file("a.txt")
		file.Size = 1 << 59
		b.SetLimits(chat.Limits{Download: file.Size, Upload: file.Size, PreviewEvery: time.Second})
		b.Say("first", file)
		b.Say("delete something")
		heard, shown := b.heard(), b.Messages()
		notices := slices.DeleteFunc(shown, func(m rig.Message) bool { return !strings.Contains(m.Text, "cannot save") || m.Buttons == nil })
		if !strings.Contains(heard, "delete something") || strings.Contains(heard, "first") || len(notices) != 1 {
			t.Errorf("the model heard %q, and the chat shows %+v", heard, b.Messages())
		}
	})
}
