package e2e

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"remora/features/processes/procs"
	"remora/test/kit/consoletest"
	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/process"
)

func TestProcessesInTheConsole(t *testing.T) {
	needs.Programs(t, "python3")
	const token = "a-token-for-this-test"
	models := modeltest.New(t, func(req modeltest.Request) modeltest.Reply {
		name := req.Asked()[strings.LastIndex(req.Asked(), "start ")+len("start "):]
		name = strings.Fields(name)[0]
		command := fmt.Sprintf(`{"name":%q,"command":"flock %[1]s.lock timeout 120 python3 -m http.server -b 127.0.0.1 0"}`, name)
		return modeltest.Steps(modeltest.Call("start_process", command), modeltest.Say(name+" is up"))(req)
	})
	bot := process.New(t, append(models.Env(), "REMORA_MODE=yolo", "REMORA_CONSOLE_TOKEN="+token)...).Start()
	request := func(method, path, token string, want int) io.Reader {
		t.Helper()
		req, _ := http.NewRequestWithContext(t.Context(), method, bot.URL+path, nil)
		req.Header.Set("Authorization", "Bearer "+token)
		resp, err := http.DefaultClient.Do(req)
		if err != nil || resp.StatusCode != want {
			t.Fatalf("%s %s: %v, %v; want %d", method, path, resp, err, want)
		}
		t.Cleanup(func() { resp.Body.Close() })
		return resp.Body
	}
	events := bufio.NewScanner(request("GET", "/console/api/events", token, 200))
	hear := func(match func(procs.Info) bool) (info procs.Info) {
		for events.Scan() {
			if events.Text() == "event: proc" && events.Scan() && json.Unmarshal([]byte(strings.TrimPrefix(events.Text(), "data: ")), &info) == nil && match(info) {
				return info
			}
		}
		t.Fatal("the events ended")
		return info
	}
	page := consoletest.Open(t, bot.URL+"/?token="+token)
	serve := func(name string) procs.Info {
		page.Send("start " + name)
		page.Await(name + " is up")
		return hear(func(p procs.Info) bool { return p.Name == name && len(p.Ports) == 1 })
	}
	web, docs, left := serve("web"), serve("docs"), serve("left")

	for _, route := range [][2]string{{"GET", ""}, {"GET", "/" + web.ID}, {"POST", "/" + web.ID + "/stop"}, {"GET", "/" + web.ID + "/preview/1"}} {
		request(route[0], "/api/procs"+route[1], "wrong", 401)
	}
	request("GET", "/api/procs/absent", token, 404)
	request("GET", "/api/procs/"+web.ID+"/preview/1", token, 404)
	if body, _ := io.ReadAll(request("POST", "/api/procs/"+docs.ID+"/stop", token, 200)); !strings.Contains(string(body), `"status":"stopped"`) || !strings.Contains(string(body), "Serving HTTP") {
		t.Errorf("stopping gave %s", body)
	}

	t.Run("in a browser", func(t *testing.T) {
		tab := consoletest.Browse(t, bot.URL+"/?token="+token)
		tab.Click("nav a", "Processes")
		tab.Click("summary", fmt.Sprint(":", web.Ports[0]))
		tab.See("pre", "Serving HTTP")
		tab.Click("button", "Preview")
		tab.Until(`(img => img?.naturalWidth == 1280 && img.checkVisibility())(document.querySelector(".preview img"))`)
		tab.See("pre", "GET / HTTP")
		tab.Shoot("processes")
		tab.Click("button", "Stop")
		hear(func(p procs.Info) bool { return p.ID == web.ID && p.Status == procs.Stopped })
		tab.See("[open] summary", "stopped")
	})

	lock, err := os.Open(filepath.Join(bot.Data, "workspaces", string(left.Chat), "left.lock"))
	if err != nil || syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB) == nil {
		t.Fatalf("the last server holds no lock: %v", err)
	}
	defer lock.Close()
	bot.Kill()
	bot.Start()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX|syscall.LOCK_NB); err != nil {
		t.Errorf("a server outlived the bot: %v", err)
	}
	if body, _ := io.ReadAll(request("GET", "/api/procs", token, 200)); string(body) != "[]\n" {
		t.Errorf("after a restart: %s", body)
	}
}
