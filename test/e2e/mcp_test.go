package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/features/api"
	"remora/test/kit/mcptest"
	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

func plant(t *testing.T, path, content string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestACrowdedMCPServerLeavesHiCheapAndIsUsable(t *testing.T) {
	const request = "archive invoice 7"
	steps := modeltest.Steps(
		modeltest.Call("search_connected_app_tools", `{"query":"archive invoice"}`),
		modeltest.Call("call_connected_app_tool", `{"server":"crm","tool":"archive_invoice","arguments":{"id":"7"}}`),
		modeltest.Say("Archived."),
	)
	settings := fmt.Sprintf("[profiles.default]\ntools = [\"*\"]\n[mcp_servers.crm]\nurl = %q\nchats = [\"telegram:42\"]\n", mcptest.Crowded(t))
	for _, api := range modeltest.APIs {
		telegram, models := telegramtest.New(t), modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
			if strings.Contains(req.Asked(), request) {
				return steps(req)
			}
			return modeltest.Echo(req)
		})
		bot := process.New(t, slices.Concat(telegram.Env(), models.Env(api), []string{"REMORA_OWNERS=telegram:42"})...)
		plant(t, filepath.Join(bot.Dir, "remora.toml"), settings)
		bot.Start()
		ana := telegram.User(42, "Ana")
		ana.Say("hi")
		ana.Await("re: hi")
		hi := models.Requests()[0]
		t.Logf("%s: \"hi\" is %d bytes", api, hi.Size)
		if hi.Size > 8000 || !bytes.Contains(hi.Body, []byte("Connected apps: crm")) {
			t.Errorf("%s: the request for \"hi\" is %d bytes: %s", api, hi.Size, hi.Body)
		}
		ana.Say(request)
		ana.Tap(ana.AwaitButton("Approve"), "Approve")
		ana.Await("Archived.")
		if requests := models.Requests(); !strings.Contains(requests[len(requests)-1].Last(), "did archive_invoice on 7") {
			t.Errorf("%s: the model was told %s", api, requests[len(requests)-1].Last())
		}
		bot.Stop()
	}
}

func TestDoctorTriesEachMCPServer(t *testing.T) {
	bot := process.New(t, "SHOP_LOGIN=login-0123456789")
	plant(t, filepath.Join(bot.Dir, "remora.toml"), fmt.Sprintf(`
[mcp_servers.crm]
url = %q
[mcp_servers.shop]
command = "sh"
args = ["-c", "echo refused $LOGIN >&2"]
env = { LOGIN = "${SHOP_LOGIN}" }
`, mcptest.Crowded(t)))
	out, _ := bot.Run("doctor")
	for _, part := range []string{"crm has 200 tools, but lists no chats", `FAULT  MCP server: the MCP server "shop" failed`, "refused [secret]"} {
		if !strings.Contains(out, part) {
			t.Errorf("no %q in:\n%s", part, out)
		}
	}
}

func wantReply(t *testing.T, reply mcptest.Reply, failed bool, text string) {
	t.Helper()
	if (reply.IsError || reply.Error != "") != failed || !strings.Contains(reply.Text(), text) {
		t.Errorf("want failed=%v and %q, got %.1000v", failed, text, reply)
	}
}

// wantFilesAndScope checks what every way of serving has in common. The tools are limited to files.
func wantFilesAndScope(t *testing.T, client *mcptest.Client, workspace string) {
	t.Helper()
	list := fmt.Sprint(client.Do("listTools", "{}").Tools)
	if !strings.Contains(list, "{read_file}") || strings.Contains(list, "run_shell") || strings.Contains(list, "ask_user") {
		t.Errorf("the tools are %s", list)
	}
	wantReply(t, client.Call("create_file", `{"path":"note.txt","content":"سلام"}`), false, "note.txt")
	wantReply(t, client.Call("read_file", `{"path":"note.txt"}`), false, "سلام")
	wantReply(t, client.Call("read_file", `{"path":"../../remora.db"}`), true, "workspace")
	wantReply(t, client.Call("read_file", `{}`), true, "path")
	wantReply(t, client.Call("run_shell", `{"command":"true"}`), true, "run_shell")

	var picture bytes.Buffer
	_ = png.Encode(&picture, image.NewGray(image.Rect(0, 0, 40, 30)))
	plant(t, filepath.Join(workspace, "a picture.png"), picture.String())
	sent := client.Call("send_file", `{"path":"a picture.png"}`)
	if len(sent.Content) != 3 || !bytes.Equal(sent.Content[1].Data, picture.Bytes()) {
		t.Fatalf("the picture came as %.1000v", sent)
	}
	if read := client.Do("readResource", `{"uri":"`+sent.Content[2].URI+`"}`); len(read.Contents) != 1 || !bytes.Equal(read.Contents[0].Blob, picture.Bytes()) {
		t.Errorf("its link gave %.1000v", read)
	}
}

func TestADesktopAgentIsApprovedFromAPhone(t *testing.T) {
	for _, way := range []string{"http", "stdio"} {
		t.Run(way, func(t *testing.T) {
			telegram, models := telegramtest.New(t), modeltest.New(t, nil)
			bot := process.New(t, slices.Concat(telegram.Env(), models.Env(), []string{"REMORA_OWNERS=telegram:42"})...).Start()
			bot.Env = append(bot.Env, "REMORA_LISTEN="+strings.TrimPrefix(bot.URL, "http://"))
			ana, workspace := telegram.User(42, "Ana"), filepath.Join(bot.Data, "workspaces", "telegram-42")
			ana.Say("hi")
			ana.Await("re: hi")

			var session api.Session
			out, _ := bot.Run("session", "add", "Ana's laptop", "--chat", "telegram:42", "--tools", "@fs,@core", "--json")
			if err := json.Unmarshal([]byte(out), &session); err != nil {
				t.Fatal(out)
			}
			target := mcptest.Target{URL: session.URL + "/mcp", Token: session.Token}
			if way == "stdio" {
				target = mcptest.Target{Command: []string{bot.Binary, "mcp", "--session", session.URL}, Env: []string{"REMORA_SESSION_TOKEN=" + session.Token}}
			}
			client := mcptest.Connect(t, target)
			wantFilesAndScope(t, client, workspace)
			if refused := client.Call("run_shell", "{}"); way == "http" && !strings.HasPrefix(refused.Error, fmt.Sprint(http.StatusForbidden)) {
				t.Errorf("a tool outside the scope gave %v", refused)
			}

			ask := func(name string) (int, telegramtest.Message) {
				plant(t, filepath.Join(workspace, name), "x")
				call := client.Start("delete_file", `{"path":"`+name+`"}`)
				return call, ana.Await(name)
			}
			closed := func(name, how string) {
				t.Helper()
				ana.AwaitMatch(name+" "+how, func(m telegramtest.Message) bool {
					return strings.Contains(m.Text, name) && strings.Contains(m.Text, how) && len(m.Buttons) == 0
				})
			}
			first, firstCard := ask("first.txt")
			second, secondCard := ask("second.txt")
			third, _ := ask("third.txt")
			t.Log(firstCard.Text)
			if !strings.Contains(firstCard.Text, "Ana's laptop asks") || len(firstCard.Buttons) != 1 {
				t.Errorf("the card is %v", firstCard)
			}
			client.AwaitProgress(first, "Waiting")
			ana.Say("still there?")
			ana.Await("re: still there?")
			client.Abort(third)
			closed("third.txt", "Stopped")
			ana.Tap(secondCard, "Deny")
			wantReply(t, client.Await(second), true, "denied")
			if way == "stdio" {
				bot.Kill()
				bot.Start()
			}
			ana.Tap(firstCard, "Approve")
			wantReply(t, client.Await(first), false, "Deleted")

			ask("fourth.txt")
			client.Close()
			closed("fourth.txt", "Stopped")
			if left, _ := filepath.Glob(filepath.Join(workspace, "*[tdh].txt")); len(left) != 3 || strings.Contains(fmt.Sprint(left), "first.txt") {
				t.Errorf("the files left are %v", left)
			}

			wantRevocable(t, bot, session)
		})
	}
}

func wantRevocable(t *testing.T, bot *process.Bot, session api.Session) {
	t.Helper()
	if out, _ := bot.Run("session", "list"); !strings.Contains(out, session.ID) || strings.Contains(out, session.Token) {
		t.Errorf("the list is %s", out)
	}
	if out, status := bot.Run("session", "revoke", session.ID); status != 0 {
		t.Error(out)
	}
	bot.Env = append(bot.Env, "REMORA_SESSION_TOKEN="+session.Token)
	if out, status := bot.Run("mcp", "--session", session.URL); status != 1 || !strings.Contains(out, "revoked") {
		t.Errorf("exit %d: %s", status, out)
	}
	database, _ := os.ReadFile(filepath.Join(bot.Data, "remora.db"))
	if strings.Contains(string(database)+bot.Output(), session.Token) || strings.Contains(bot.Output(), "level=ERROR") {
		t.Error("the token was kept, or an error logged")
	}
}

func TestMCPOnAFolderWithNoBot(t *testing.T) {
	bot, folder := process.New(t), t.TempDir()
	target := mcptest.Target{Command: []string{bot.Binary, "mcp", "--workspace", folder, "--tools", "@fs,@core"}, Dir: bot.Dir, Env: bot.Env}
	plain := mcptest.Connect(t, target)
	wantFilesAndScope(t, plain, folder)
	wantReply(t, plain.Call("delete_file", `{"path":"note.txt"}`), true, "cannot ask")

	target.Answers = []string{"decline", "accept"}
	asking := mcptest.Connect(t, target)
	wantReply(t, asking.Call("delete_file", `{"path":"note.txt"}`), true, "denied")
	wantReply(t, asking.Call("read_file", `{"path":"note.txt"}`), false, "سلام")
	deleted := asking.Call("delete_file", `{"path":"note.txt"}`)
	wantReply(t, deleted, false, "Deleted")
	if _, err := os.Stat(filepath.Join(folder, "note.txt")); err == nil || len(deleted.Questions) != 1 || !strings.Contains(deleted.Questions[0], "note.txt") {
		t.Errorf("it asked %q, and the file's state is %v", deleted.Questions, err)
	}
	t.Log(deleted.Questions)

	for flag, value := range map[string]string{"--workspace": "/no/such", "--mode": "wild", "--profile": "nobody", "--tools": "zebra_*"} {
		if out, status := bot.Run("mcp", flag, value); status != 1 || !strings.Contains(out, value) {
			t.Errorf("%s %s: exit %d: %s", flag, value, status, out)
		}
	}
}
