package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"remora/internal/kit/process"
)

func expectCommand(t *testing.T, bot *process.Bot, exit int, want string, args ...string) string {
	t.Helper()
	out, got := bot.Run(args...)
	if got != exit || !strings.Contains(out, want) {
		t.Errorf("remora %q: exit %d, want %d and %q in:\n%s", args, got, exit, want, out)
	}
	return out
}

func putSettings(t *testing.T, bot *process.Bot, name, text string) {
	t.Helper()
	if err := os.WriteFile(filepath.Join(bot.Dir, name), []byte(text), 0o644); err != nil {
		t.Fatal(err)
	}
}

func TestToolsAreListed(t *testing.T) {
	bot := process.New(t)
	var list []struct {
		Name, Capability, Risk, Description string
		Aliases                             []string
		Schema                              struct{ Type string }
	}
	if err := json.Unmarshal([]byte(expectCommand(t, bot, 0, `"time_now"`, "tools", "--json")), &list); err != nil {
		t.Fatal(err)
	}
	table := "\n" + expectCommand(t, bot, 0, "", "tools")
	for _, tool := range list {
		if tool.Aliases == nil || !strings.HasPrefix(tool.Capability, "@") || tool.Risk == "" || tool.Description == "" ||
			tool.Schema.Type != "object" || !strings.Contains(table, "\n"+tool.Name+" ") {
			t.Errorf("incomplete, or not in the table: %+v", tool)
		}
	}
}

func TestOneToolFromTheCommandLine(t *testing.T) {
	bot := process.New(t)
	folder := t.TempDir()
	expectCommand(t, bot, 0, "(UTC)", "tool", "time_now", "--workspace", folder, "--args", "{}")
	expectCommand(t, bot, 0, `"risk": "none"`, "tool", "--explain", "think", "--args", `{"thought":"x"}`)
	expectCommand(t, bot, 1, "thought", "tool", "think")
	expectCommand(t, bot, 1, "invalid arguments", "tool", "think", "--args", "{thought")
	expectCommand(t, bot, 1, "no_such_tool", "tool", "no_such_tool")
	expectCommand(t, bot, 1, "needs a tool's name", "tool")
	expectCommand(t, bot, 2, "remora doctor", "docter")
	if left, _ := os.ReadDir(folder); len(left) > 0 {
		t.Errorf("a call that changes nothing left %v in the workspace", left)
	}
	putSettings(t, bot, "remora.toml", "[[rules.deny]]\ntool = 'time_now'\n")
	expectCommand(t, bot, 1, "rule", "tool", "time_now")
}

func TestDoctorWorksWhileServing(t *testing.T) {
	bot := process.New(t).Start()
	out, _ := bot.Run("doctor")
	for _, want := range []string{"ok     Data folder: " + bot.Data + ", in use by a running bot", "ok     Programs: ffmpeg"} {
		if !strings.Contains(out, want) {
			t.Errorf("no %q in:\n%s", want, out)
		}
	}
	if exit := bot.Stop(); exit != 0 {
		t.Errorf("the bot ended with %d", exit)
	}
}

func TestDoctorNamesFaults(t *testing.T) {
	bot := process.New(t)
	putSettings(t, bot, "data", "a file, not a folder")
	expectCommand(t, bot, 1, "set REMORA_DATA", "doctor")
	putSettings(t, bot, "remora.toml", "[rulez]\n")
	expectCommand(t, bot, 1, `FAULT  Settings: remora.toml: unknown key "rulez"`, "doctor")
	expectCommand(t, bot, 1, `unknown key "rulez"`, "tool", "time_now")
}
