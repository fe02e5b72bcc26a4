package remote_test

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/needs"
	"remora/test/kit/rig"
	_ "remora/tools/core"
)

// withSkills has the skills menu, and notes, whose allowed tools permit no script.
func withSkills(t *testing.T, kind string) *bench {
	b := newBench(t, kind, time.Minute, func(c *engine.Engine) {
		c.Profiles.Defined = map[string]profile.Profile{profile.Default: {Tools: []string{"@core", "@sandbox"}}}
	})
	for name, content := range map[string]string{
		"menu/SKILL.md":            "---\nname: menu\ndescription: Menus.\n---\n",
		"menu/assets/dishes.txt":   "soup",
		"menu/scripts/print.sh":    "\ufeffcat \"$SKILL_DIR/assets/dishes.txt\" > menu.txt\r\nprintf '<%s>' \"$@\"\r\n",
		"menu/scripts/price it.py": "import sys\nfrom scripts import rates\nprint(rates.SOUP)\nsys.exit(3)\n",
		"menu/scripts/rates.py":    "SOUP = 4.5\n",
		"menu/scripts/spoil":       "#!/bin/sh\necho mud > \"$SKILL_DIR/assets/dishes.txt\"\n",
		"notes/SKILL.md":           "---\nname: notes\ndescription: Notes.\nallowed-tools: Read\n---\n",
		"notes/scripts/print.sh":   "echo ran",
	} {
		path := filepath.Join(b.data, "skills", name)
		if os.MkdirAll(filepath.Dir(path), 0o755) != nil || os.WriteFile(path, []byte(content), 0o644) != nil {
			t.Fatal("cannot write ", path)
		}
	}
	b.Restart()
	return b
}

func TestSkillScripts(t *testing.T) {
	needs.Programs(t, "python3")
	for _, kind := range append([]string{"local"}, remotes...) {
		t.Run(kind, func(t *testing.T) {
			b := withSkills(t, kind)
			run := func(skill, script string, failed bool, want string, args ...string) {
				t.Helper()
				b.expect("run_skill_script", fields{"skill": skill, "script": script, "args": append([]string{}, args...)}, failed, want)
			}
			run("menu", "scripts/spoil", false, "no output")
			run("menu", "print.sh", false, "<a b><$HOME; it's><><سلام\n>", "a b", "$HOME; it's", "", "سلام\n")
			if made, _ := os.ReadFile(b.inside("menu.txt")); string(made) != "soup" {
				t.Errorf("it made %q", made)
			}
			run("menu", "scripts/price it.py", true, "Exit status 3.\n4.5")
			if left, _ := os.ReadDir(b.inside(".remora/skills")); len(left) != 1 {
				t.Errorf("left behind: %v", left)
			}
			run("menu", "../notes/scripts/print.sh", true, `"../notes/scripts/print.sh" leaves the folder of the skill menu`)
			run("menu", "assets/dishes.txt", true, "is not a script")
			run("menu", "gone.sh", true, `no file "gone.sh"`)
			run("notes", "print.sh", true, "allowed-tools of the skill notes (Read) do not permit")
			run("wine", "print.sh", true, `unknown skill "wine"`)
			if v := b.Judge("run_skill_script", fields{"skill": "menu", "script": "print.sh"}); v.Risk < approvals.Medium || v.Preview != "bash .remora/skills/menu/scripts/print.sh" {
				t.Errorf("%v: %s", v.Risk, v.Preview)
			}
		})
	}
}

func TestScriptsAreOfferedOnceAnActiveSkillPermitsOne(t *testing.T) {
	r := withSkills(t, "local")
	step := func(tool, args, want string, offered bool) {
		t.Helper()
		r.Model.Script(rig.Calls(rig.Call(tool, args)))
		r.Say("go")
		if reply := r.Await("re: ").Plain(); !strings.Contains(reply, want) {
			t.Errorf("%s %s: %s", tool, args, reply)
		}
		requests := r.Model.Requests()
		if slices.ContainsFunc(requests[len(requests)-1].Tools, func(tool model.Tool) bool { return tool.Name == "run_skill_script" }) != offered {
			t.Errorf("after %s %s, offered is not %v", tool, args, offered)
		}
	}
	const script = `{"skill":"menu","script":"print.sh","args":["ran"]}`
	step("load_tools", `{"capabilities":["sandbox"]}`, "Loaded", false)
	step("activate_skill", `{"name":"notes"}`, "skill activated: notes", false)
	step("run_skill_script", script, "is not active", false)
	step("activate_skill", `{"name":"menu"}`, "Run its scripts with", true)
	r.Restart()
	step("run_skill_script", script, "ran", true)
	r.Say("/new")
	step("run_skill_script", script, "is not active", false)
}
