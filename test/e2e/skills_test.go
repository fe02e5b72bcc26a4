package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"remora/test/kit/modeltest"
	"remora/test/kit/process"
	"remora/test/kit/telegramtest"
)

func TestASkillMakesAnArtifactThatForgetErases(t *testing.T) {
	telegram := telegramtest.New(t)
	models := modeltest.New(t, modeltest.Steps(
		modeltest.Call("activate_skill", `{"name":"menu"}`),
		modeltest.Call("activate_skill", `{"name":"menu","file":"assets/menu.txt","save_as":"menu.txt"}`),
		modeltest.Call("save_artifact", `{"path":"menu.txt"}`),
	))
	bot := process.New(t, slices.Concat(telegram.Env(), models.Env(), []string{"REMORA_OWNERS=telegram:42"})...)
	plant := func(path, content string) {
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	plant(filepath.Join(bot.Dir, "remora.toml"), "[profiles.default]\ntools = ['@default', '@artifacts']\nskills = ['menu']\n")
	if out, status := bot.Run("serve"); status != 1 || !strings.Contains(out, `profiles.default: unknown skill "menu"`) {
		t.Fatalf("exit %d: %s", status, out)
	}

	plant(filepath.Join(bot.Data, "skills/menu/SKILL.md"), "---\nname: menu\ndescription: Writes menus.\n---\nStart from assets/menu.txt.")
	plant(filepath.Join(bot.Data, "skills/menu/assets/menu.txt"), "soup")
	bot.Start()
	ana := telegram.User(42, "Ana")
	ana.Say("keep a menu for me")
	ana.Await("re: Saved the artifact menu.txt")
	bot.AwaitOutput("skill activated: menu")
	kept := filepath.Join(bot.Data, "artifacts/telegram-42/menu.txt")
	if content, err := os.ReadFile(kept); string(content) != "soup" {
		t.Fatalf("kept %q: %v", content, err)
	}

	ana.Say("/forget")
	ana.Tap(ana.AwaitButton("Erase"), "Erase")
	ana.Await("erased")
	if _, err := os.Stat(kept); err == nil {
		t.Error("the artifact is still there")
	}
}
