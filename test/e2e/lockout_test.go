package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"remora/test/kit/telegramtest"
)

const printedCode = `Pairing code: (\w+)`

// newPairedBot has nobody in its settings: Ana pairs, and lets Ben and Cem in.
func newPairedBot(t *testing.T) *storageBot {
	b := newStorageBot(t, "REMORA_OWNERS=", "REMORA_MEMBERS=")
	b.Start()
	b.ana.Say(b.AwaitOutput(printedCode)[1])
	b.ana.Await("I am Remora")
	for _, user := range []*telegramtest.User{b.ben, b.cem} {
		user.Say("may I?")
		request := b.ana.Await(fmt.Sprintf("%s (telegram:%d) asks", user.Name, user.ID))
		b.ana.Tap(request, "Approve")
		user.Await("Welcome")
	}
	b.fillPages()
	return b
}

// fillPages leaves something to rebuild from when the first page of records is lost.
func (b *storageBot) fillPages() {
	for i := range 4 {
		b.echoes(b.ben, fmt.Sprint(i, strings.Repeat(" and so on", 300)))
	}
}

// zeroPeople takes the records of who may use the bot, with old copies of their pages.
func (b *storageBot) zeroPeople() { b.zeroPages("\x00people\x1f") }

func TestDamageLosesNobodyAndBringsNobodyBack(t *testing.T) {
	t.Parallel()
	for _, running := range []bool{false, true} {
		t.Run(fmt.Sprint("running=", running), func(t *testing.T) {
			t.Parallel()
			b := newPairedBot(t)
			b.ana.Say("/users remove telegram:44")
			b.ana.Await("Cem was removed")
			b.telegram.AwaitConfirmed()
			if running {
				b.zeroPeople()
			} else {
				b.Stop()
				b.zeroPeople()
				b.Start()
			}
			b.echoes(b.ben, "still a member?")
			if notice := b.ana.Await("My database was damaged"); strings.Contains(notice.Text, "Remora") || strings.Contains(notice.Text, "lobby") || strings.Contains(notice.Text, "forgotten") {
				t.Errorf("the owner was told %q", notice.Text)
			}
			b.ana.Say("/users")
			if list := b.ana.Await("Who may use this bot").Text; !strings.Contains(list, "telegram:42") || !strings.Contains(list, "telegram:43") || strings.Contains(list, "telegram:44") {
				t.Errorf("the people are %q", list)
			}
			if out, _ := b.Run("salvage"); strings.Contains(out, "who may use") || strings.Contains(out, "No owner") {
				t.Errorf("salvage says:\n%s", out)
			}
		})
	}
}

func TestAnOwnerWhoseCopyIsLostTooGetsANewCode(t *testing.T) {
	t.Parallel()
	b := newPairedBot(t)
	b.must(os.WriteFile(filepath.Join(b.Data, "people.json"), make([]byte, 100), 0o600))
	b.zeroPeople()
	b.ben.Say("hello?")
	b.AwaitOutput("no owner is left")
	code := b.AwaitOutput(`(?s)Pairing code.*` + printedCode)[1]
	expectCommand(t, b.Bot, 1, "No owner was left", "doctor")
	expectCommand(t, b.Bot, 0, "No owner was left", "salvage")
	b.ana.Say(code)
	b.ana.Say("/users")
	if list := b.ana.Await("Who may use this bot").Text; !regexp.MustCompile(`telegram:42.*owner`).MatchString(list) {
		t.Errorf("the people are %q", list)
	}
}

func TestDamageToAnUnusedPairingCodeBringsAnother(t *testing.T) {
	t.Parallel()
	b := newStorageBot(t, "REMORA_OWNERS=")
	b.Start()
	first := b.AwaitOutput(printedCode)[1]
	b.fillPages()
	b.zeroPages(first)
	b.ben.Say("hello?")
	b.ana.Say(b.AwaitOutput(`(?s)Pairing code.*` + printedCode)[1])
	b.ana.Await("I am Remora")
}
