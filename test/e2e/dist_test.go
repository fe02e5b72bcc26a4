package e2e

import (
	"encoding/xml"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"remora/test/kit/consoletest"
	"remora/test/kit/modeltest"
	"remora/test/kit/needs"
	"remora/test/kit/process"
)

// Only this system's archive is built, which costs one more link.
func TestTheReleaseArchiveRunsOutsideTheCheckout(t *testing.T) {
	needs.Minimal(t)
	dist := t.TempDir()
	run := func(dir string, env []string, script string) string {
		t.Helper()
		cmd := exec.Command("bash", "-ec", script)
		cmd.Dir, cmd.Env = dir, env
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%s: %v\n%s", script, err, out)
		}
		return string(out)
	}
	models := modeltest.New(t, storyScript)
	bot := process.New(t, append(models.Env(), "PATH=/usr/bin:/bin", "DIST="+dist)...)
	run("../..", append(os.Environ(), "VERSION=1.2.3", "DIST="+dist), "scripts/dist "+runtime.GOOS+"/"+runtime.GOARCH)
	run(dist, bot.Env, `sha256sum -c SHA256SUMS || shasum -a 256 -c SHA256SUMS`)
	run(bot.Dir, bot.Env, `tar -xzf "$DIST"/remora-1.2.3-*.tar.gz --strip-components 1
		ls README.md LICENSE docs/install.md deploy/remora.service scripts/steps/full-downloaders.sh
		cp .env.example .env; cp remora.example.toml remora.toml`)
	if out := run(bot.Dir, bot.Env, `scripts/install minimal --strict`); out != "" {
		t.Errorf("with the programs present, the installer said: %s", out)
	}
	plist, err := os.ReadFile(filepath.Join(bot.Dir, "deploy/remora.plist"))
	if err != nil || xml.Unmarshal(plist, new(struct{})) != nil {
		t.Errorf("the launchd file is not XML: %v", err)
	}
	bot.Binary = filepath.Join(bot.Dir, "bin/remora")
	expectCommand(t, bot, 0, "Remora 1.2.3 ("+runtime.GOOS, "version")

	page := consoletest.Open(t, bot.Start().AwaitOutput(consoletest.Printed)[1])
	workspace := filepath.Join(bot.Data, "workspaces", "console-owner")
	plantOldFolder(t, workspace)
	page.Send("hello")
	page.Await("re: hello")
	page.Send(storyRequest, consoletest.Upload{Name: "holiday.mp4", Content: storyVideo(t)})
	wantStoryClip(t, page.Get(page.AwaitFile().URL))
	page.Tap(page.AwaitButton("Deny"), "Approve")
	page.Await(storyEnding)
	wantOldFolder(t, workspace, false)
	if output := bot.Output(); bot.Stop() != 0 || strings.Contains(output, "level=ERROR") {
		t.Error("the bot did not run and stop cleanly")
	}
}
