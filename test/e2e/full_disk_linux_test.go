package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"remora/test/kit/modeltest"
	"remora/test/kit/telegramtest"
)

func TestARequestGoesOnAfterTheDiskWasFull(t *testing.T) {
	t.Parallel()
	const spell = 14 * time.Second
	for name, beFull := range map[string]func(b *storageBot, full chan<- struct{}){
		"another program takes all room": func(b *storageBot, full chan<- struct{}) {
			ballast, err := os.Create(filepath.Join(b.Data, "ballast"))
			b.must(err)
			defer os.Remove(ballast.Name())
			defer ballast.Close()
			block := make([]byte, 1<<20)
			topUp := func() {
				for err = nil; err == nil; {
					_, err = ballast.Write(block)
				}
			}
			topUp()
			close(full)
			for end := time.Now().Add(spell); time.Now().Before(end); time.Sleep(5 * time.Millisecond) {
				topUp()
			}
		},
		// The database holds room ahead, so only this makes its commits fail.
		"every write is refused": func(b *storageBot, full chan<- struct{}) {
			var usual unix.Rlimit
			b.must(unix.Prlimit(b.PID(), unix.RLIMIT_FSIZE, nil, &usual))
			b.must(unix.Prlimit(b.PID(), unix.RLIMIT_FSIZE, &unix.Rlimit{Max: usual.Max}, nil))
			close(full)
			time.Sleep(spell)
			b.must(unix.Prlimit(b.PID(), unix.RLIMIT_FSIZE, &usual, nil))
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b, asked, full := newStorageBot(t), make(chan struct{}, 100), make(chan struct{})
			models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
				asked <- struct{}{}
				<-full
				return storageScript(req)
			})
			b.Env = append(b.Env, models.Env(modeltest.OpenAI)...)
			b.startOnSmallDisk("64m")
			b.ben.Say(`do write_file {"path":"notes.txt","content":"kept"}`)
			<-asked
			b.telegram.AwaitConfirmed()
			beFull(b, full)
			answer := b.ben.AwaitMatch("an answer", func(m telegramtest.Message) bool {
				return strings.HasPrefix(m.Text, "Result:") || strings.Contains(m.Text, "interrupted")
			})
			got, _ := os.ReadFile(filepath.Join(b.Data, "workspaces/telegram-43/notes.txt"))
			if string(got) != "kept" || len(models.Requests()) != 2 {
				t.Errorf("the file holds %q after %d calls of the model, and the answer is %q", got, len(models.Requests()), answer.Text)
			}
		})
	}
}
