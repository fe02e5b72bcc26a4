package e2e

import (
	"archive/zip"
	"bytes"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

const (
	shopSite     = `{"name":"Crumb","dir":"shop","pages":[{"title":"Home","sections":[{"items":[{"name":"Rye loaf","price":4.25}]}]},"Cart"]}`
	plantedError = "openTheShutters();\n"
)

func callWith(tool string, args map[string]any) modeltest.Reply {
	raw, _ := json.Marshal(args)
	return modeltest.Call(tool, string(raw))
}

func TestAShopIsBuiltCheckedMendedAndUndone(t *testing.T) {
	needs.Programs(t, "python3", "chromium")
	type args = map[string]any
	models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		if strings.Contains(req.Asked(), "make me a shop") {
			return modeltest.Steps(
				modeltest.Call("scaffold_site", shopSite),
				callWith("start_process", args{"name": "shop", "cwd": "shop", "command": "python3 -m http.server -b 127.0.0.1 0"}),
				callWith("process_output", args{"id": "shop", "wait_for_port": true}), modeltest.Say("Serving: "+req.Last()),
			)(req)
		}
		url := regexp.MustCompile(`localhost:\d+`).FindString(req.Asked())
		if strings.Contains(req.Asked(), "check it") {
			return modeltest.Steps(callWith("browser_check", args{"url": url, "wait_ms": 0}), modeltest.Say("Checked: "+req.Last()))(req)
		}
		return modeltest.Steps(
			callWith("edit_file", args{"path": "shop/main.js", "old": plantedError, "new": ""}),
			callWith("screenshot", args{"url": url, "width": 390, "wait_ms": 0}), callWith("send_file", args{"path": "shop"}),
			callWith("browser_check", args{"url": url, "wait_ms": 0, "actions": []args{{"click": "Add to cart"}, {"click": "Add to cart"}, {"click": "Cart"}}}),
			modeltest.Say("Mended: "+req.Last()),
		)(req)
	})
	telegram := telegramtest.New(t)
	bot := process.New(t, slices.Concat(telegram.Env(), models.Env(), []string{"REMORA_OWNERS=telegram:42", "REMORA_MODE=yolo"})...).Start()
	ana, workspace := telegram.User(42, "Ana"), filepath.Join(bot.Data, "workspaces", "telegram-42")
	ask := func(text, reply string, want ...string) string {
		t.Helper()
		ana.Say(text)
		got := ana.Await(reply).Text
		for _, part := range want {
			if !strings.Contains(got, part) {
				t.Fatalf("%s: no %q in %s", text, part, got)
			}
		}
		return got
	}

	_, rest, _ := strings.Cut(ask("make me a shop", "Serving:", "status running"), "ports [")
	var port int
	if _, err := fmt.Sscanf(rest, "%d]", &port); err != nil {
		t.Fatalf("no port in %q", rest)
	}
	script := filepath.Join(workspace, "shop/main.js")
	made, err := os.ReadFile(script)
	if err != nil {
		t.Fatal(err)
	}
	shopCode := string(made)
	if err := os.WriteFile(script, []byte(plantedError+shopCode), 0o644); err != nil {
		t.Fatal(err)
	}
	ask(fmt.Sprint("check it at localhost:", port), "Checked:", "openTheShutters is not defined", "main.js:1")
	ask(fmt.Sprint("mend localhost:", port), "Mended:", "No errors", "Rye loaf", "Total", "$8.50")

	sent := ana.AwaitMatch("the zip", func(m telegramtest.Message) bool { return m.Method == "sendDocument" }).File.Content
	archive, err := zip.NewReader(bytes.NewReader(sent), int64(len(sent)))
	if err != nil {
		t.Fatal(err)
	}
	if code, _ := fs.ReadFile(archive, "shop/main.js"); string(code) != shopCode {
		t.Errorf("the zip's script is %q", code)
	}
	ana.AwaitMatch("the screenshot", func(m telegramtest.Message) bool { return m.Method == "sendPhoto" })

	ask("/undo", undone)
	if code, _ := os.ReadFile(script); string(code) != plantedError+shopCode {
		t.Errorf("after undo the script is %q", code)
	}
	ask("/processes", fmt.Sprint("port ", port), "running")
}
