package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/porttest"
	"remora/test/kit/process"
	"remora/test/kit/s3test"
	"remora/test/kit/telegramtest"
)

const (
	payroll       = "salary-90210"
	ruledProfiles = `
[profiles.default]
tools = ["@default", "@artifacts", "@vfs"]
[profiles.locked]
tools = ["@minimal", "@artifacts", "@browser", "process_output"]
fs = { deny = ["hr/**", "*.key"] }
[profiles.writer]
tools = ["@minimal", "@vfs"]
[pools.desk]
chats = ["telegram:1"]
lead = ["writer"]
`
)

func startWithProfiles(t *testing.T, env ...string) (*process.Bot, *telegramtest.User) {
	telegram := telegramtest.New(t)
	bot := process.New(t, slices.Concat(telegram.Env(), modeltest.New(t, callAsTold).Env(), []string{"REMORA_OWNERS=telegram:1", "REMORA_MODE=yolo"}, env)...)
	if err := os.WriteFile(filepath.Join(bot.Dir, "remora.toml"), []byte(ruledProfiles), 0o644); err != nil {
		t.Fatal(err)
	}
	ana := telegram.User(1, "Ana")
	bot.Start()
	tellToCall(ana, `write_file {"path":"hr/pay.txt","content":"`+payroll+`"}`)
	return bot, ana
}

func wantFromCall(t *testing.T, user *telegramtest.User, call, want string) {
	t.Helper()
	if got := tellToCall(user, call); !strings.Contains(got, want) || strings.Contains(got, payroll) {
		t.Errorf("%s: %s\nwant %q", call, got, want)
	}
}

func switchProfile(user *telegramtest.User, name string) {
	user.Say("/profile " + name)
	user.Await(name)
}

func TestFileRulesCoverArtifacts(t *testing.T) {
	t.Parallel()
	play := func(t *testing.T, env ...string) {
		bot, ana := startWithProfiles(t, env...)
		tellToCall(ana, `run_shell {"command":"echo soup > menu.txt; ln -s hr/pay.txt link.txt"}`)
		wantFromCall(t, ana, `save_artifact {"path":"hr/pay.txt","name":"old"}`, "Saved")
		// The first release kept no origins.
		origins, _ := filepath.Glob(filepath.Join(bot.Data, "private", "*", "artifacts", "*"))
		for _, path := range origins {
			if err := os.Remove(path); err != nil {
				t.Fatal(err)
			}
		}
		for _, args := range []string{
			`{"path":"hr/pay.txt"}`, `{"path":"hr/pay.txt","name":"renamed"}`, `{"path":"link.txt"}`, `{"name":"quoted","content":"` + payroll + `"}`, `{"path":"menu.txt"}`,
		} {
			wantFromCall(t, ana, "save_artifact "+args, "Saved")
		}
		tellToCall(ana, `run_shell {"command":"rm -r hr link.txt"}`)

		switchProfile(ana, "locked")
		for _, name := range []string{"pay.txt", "renamed", "link.txt", "quoted", "old"} {
			wantFromCall(t, ana, `get_artifact {"name":"`+name+`","path":"out.txt","send":true}`, "profile hides")
		}
		wantFromCall(t, ana, `save_artifact {"name":"old","content":"x","overwrite":true}`, "does not allow")
		wantFromCall(t, ana, `save_artifact {"name":"mine","content":"x"}`, "Saved")
		wantFromCall(t, ana, `list_artifacts {}`, "Artifacts: 2\n")
		wantFromCall(t, ana, `get_artifact {"name":"mine"}`, "Copied")
		wantFromCall(t, ana, `get_artifact {"name":"menu.txt"}`, "Copied")

		ana.Say(`do save_artifact {"name":"mine","content":"y","overwrite":true}`)
		ana.Tap(ana.Await("cannot be brought back"), "Approve")
		if got := ana.Await("It gave:").Text; !strings.Contains(got, "Saved") {
			t.Error(got)
		}
		switchProfile(ana, "default")
		wantFromCall(t, ana, `get_artifact {"name":"old"}`, "Copied")
	}
	t.Run("disk", func(t *testing.T) { play(t) })
	t.Run("s3", func(t *testing.T) {
		s3, _ := s3test.Start(t)
		play(t, "REMORA_S3_BUCKET="+s3.Bucket, "REMORA_S3_ENDPOINT="+s3.Endpoint, "REMORA_S3_ACCESS_KEY="+s3.AccessKey, "REMORA_S3_SECRET_KEY="+s3.SecretKey)
	})
}

func TestFileRulesCoverWhatProgramsAndResultsHold(t *testing.T) {
	t.Parallel()
	needs.Programs(t, "python3", "chromium")
	bot, ana := startWithProfiles(t)
	port := porttest.Reserve(t)
	tellToCall(ana, fmt.Sprintf(`start_process {"name":"web","command":"cat hr/pay.txt; timeout 120 python3 -m http.server -b 127.0.0.1 %s"}`, port))
	if got := tellToCall(ana, `process_output {"id":"web","wait_for_port":true}`); !strings.Contains(got, payroll) {
		t.Fatal(got)
	}
	tellToCall(ana, `run_shell {"command":"seq 20000 > numbers.txt; cat hr/pay.txt numbers.txt"}`)
	saved := func() []string {
		paths, _ := filepath.Glob(filepath.Join(telegramWorkspace(t, bot, 1), ".remora", "results", "*.txt"))
		for i := range paths {
			paths[i] = regexp.MustCompile(`\.remora/.*`).FindString(paths[i])
		}
		return paths
	}
	earlier := saved()[0]

	switchProfile(ana, "locked")
	wantFromCall(t, ana, `process_output {"id":"web"}`, "profile hides")
	wantFromCall(t, ana, `browser_check {"url":"http://localhost:`+port+`/hr/pay.txt"}`, "profile hides")
	wantFromCall(t, ana, `read_file {"path":"`+earlier+`"}`, "does not allow")
	wantFromCall(t, ana, `grep {"pattern":"salary","path":"`+earlier+`"}`, "does not allow")
	wantFromCall(t, ana, `get_variable {"name":"pay"}`, "get_variable")

	tellToCall(ana, `grep {"pattern":"1","path":"numbers.txt","max_results":5000}`)
	own := slices.DeleteFunc(saved(), func(path string) bool { return path == earlier })
	wantFromCall(t, ana, `read_file {"path":"`+own[0]+`"}`, "numbers.txt:1:1")
}

func TestAPoolsFileIsNotLostUnasked(t *testing.T) {
	t.Parallel()
	_, ana := startWithProfiles(t)
	switchProfile(ana, "writer")
	tellToCall(ana, `vfs_execute {"command":"echo first > /pools/desk/plan.txt"}`)
	for _, command := range []string{"echo second > /pools/desk/plan.txt", "rm /pools/desk/plan.txt"} {
		ana.Say(`do vfs_execute {"command":"` + command + `"}`)
		ana.Tap(ana.AwaitButton("Deny"), "Deny")
		ana.Await("It gave:")
	}
	wantFromCall(t, ana, `vfs_execute {"command":"cat /pools/desk/plan.txt"}`, "first")
}
