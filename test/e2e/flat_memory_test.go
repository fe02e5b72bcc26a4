package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"remora/internal/chat"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

// telegramWorkspace makes the workspace of a private chat.
func telegramWorkspace(t *testing.T, bot *process.Bot, user int) string {
	t.Helper()
	dir := filepath.Join(bot.Data, "workspaces", string(chat.Address{Platform: "telegram", Chat: fmt.Sprint(user)}.InitialID()))
	if err := os.MkdirAll(dir, 0o755); err != nil {
		t.Fatal(err)
	}
	return dir
}

func TestTenChatsSearchALargeLogInFlatMemory(t *testing.T) {
	t.Parallel()
	const chats, line = 10, "2027-01-02 10:00:00 INFO a request was served in 12 ms ok\n"
	log := strings.Repeat(line, 500_000) + "ERROR the needle\n"
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(log[len(line)*250_000:])
	originals := t.TempDir()
	files := map[string]string{"plain.log": log, "line.log": strings.ReplaceAll(log, "\n", " "), "wide.log": wide}
	var owners []string
	for i := range chats {
		owners = append(owners, fmt.Sprint("telegram:", i+1))
	}
	telegram := telegramtest.New(t)
	bot := process.New(t, slices.Concat(telegram.Env(), modeltest.New(t, callAsTold).Env(), []string{"REMORA_OWNERS=" + strings.Join(owners, ",")})...).Start()
	var users []*telegramtest.User
	for i := range chats {
		users = append(users, telegram.User(int64(i+1), "Ana"))
	}
	for name, content := range files {
		err := os.WriteFile(filepath.Join(originals, name), []byte(content), 0o644)
		for i := 0; i < chats && err == nil; i++ {
			err = os.Link(filepath.Join(originals, name), filepath.Join(telegramWorkspace(t, bot, i+1), name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	tellToCall(users[0], `grep {"pattern":"warm","path":"absent"}`)
	before := bot.Memory("VmHWM")
	for _, c := range [][2]string{
		{`grep {"pattern":"needle","path":"plain.log"}`, "plain.log:500001:ERROR the needle"},
		{`grep {"pattern":"needle","path":"plain.log","context":3}`, "plain.log-499998-2027"},
		{`grep {"pattern":"needle","path":"line.log"}`, "ERROR the needle"},
		{`grep {"pattern":"needle","path":"wide.log"}`, "wide.log:250001:ERROR the needle"},
		{`read_file {"path":"line.log"}`, "INFO a request"},
	} {
		for _, user := range users {
			user.Say("do " + c[0])
		}
		for _, user := range users {
			if got := user.Await("It gave:").Text; !strings.Contains(got, c[1]) {
				t.Fatalf("%s: %s", c[0], got)
			}
		}
		grown := bot.Memory("VmHWM") - before
		t.Logf("%s: %.0f MiB more", c[0], grown)
		if grown > 50 {
			t.Fatalf("%s: the bot grew by %.0f MiB", c[0], grown)
		}
	}
}
