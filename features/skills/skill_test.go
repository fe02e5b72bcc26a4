package skills_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"remora/approvals/profile"
	_ "remora/features/memory"
	"remora/features/skills"
	"remora/internal/chat"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/test/kit/rig"
	"remora/tools"
	_ "remora/tools/core"
	_ "remora/tools/fs"
)

type bot struct {
	*rig.Rig
	t       *testing.T
	data    string
	library *skills.Library
	log     bytes.Buffer
	asked   int
}

func start(t *testing.T, p profile.Profile, names ...string) *bot {
	b := &bot{t: t, data: t.TempDir()}
	b.Rig = rig.New(t, func(c *engine.Engine) {
		c.Profiles.Defined = map[string]profile.Profile{profile.Default: p}
		s := skills.New(b.data, c.Profiles, c.Catalog, slog.New(slog.NewTextHandler(&b.log, nil)))
		b.library = s.Library
		feature := s.Feature()
		feature.Serve = nil // The tests say when the folder is read again.
		c.Add(feature)
		c.AddTools(tools.Bundle{Capabilities: []tools.Capability{{Name: "oven"}}}) // It has no tool in any scope.
	})
	for _, name := range names {
		b.add(name, "About "+name+".")
	}
	return b
}

func (b *bot) add(name, description string) {
	if _, err := b.library.Add(strings.NewReader(fmt.Sprintf("---\nname: %s\ndescription: %s\n---\nDo %[1]s well.", name, description))); err != nil {
		b.t.Fatal(err)
	}
}

// turn returns the last request of a turn, and the text of its newest message.
func (b *bot) turn(msg chat.Incoming, calls ...string) (model.Request, string) {
	for i := 0; i < len(calls); i += 2 {
		b.Model.Script(rig.Calls(rig.Call(calls[i], calls[i+1])))
	}
	b.asked++
	b.Model.Script(rig.Says(fmt.Sprint("answer ", b.asked)))
	msg.Text = "hi"
	b.Receive(msg)
	b.Await(fmt.Sprint("answer ", b.asked))
	requests := b.Model.Requests()
	req := requests[len(requests)-1]
	text := rig.Last(req)
	for _, part := range req.Messages[len(req.Messages)-1].Parts {
		text += part.Text
	}
	return req, text
}

var (
	owner  = chat.Incoming{}
	member = chat.Incoming{At: chat.Address{Platform: "test", Chat: "2"}, From: rig.Member}
)

func has(t *testing.T, text string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if want, absent := strings.CutPrefix(want, "!"); strings.Contains(text, want) == absent {
			t.Errorf("%q (absent: %v) in:\n%s", want, absent, text)
		}
	}
}

func TestSkillsLeaveThePrefixAlone(t *testing.T) {
	b := start(t, profile.Profile{}, "menu")
	first, text := b.turn(owner)
	has(t, text, "menu: About menu.", "!using-")
	_, text = b.turn(owner)
	has(t, text, "!menu")
	b.add("wine", "About wine.")
	_, text = b.turn(owner)
	has(t, text, "wine: About wine.")
	last, text := b.turn(owner, "activate_skill", `{"name":"wine"}`)
	has(t, text, "skill activated: wine\n\nDo wine well.")
	has(t, b.log.String(), `msg="skill activated: wine"`)
	if first.System != last.System || !reflect.DeepEqual(first.Tools, last.Tools) {
		t.Error("the prefix changed")
	}

	// A plain turn answers from memory.
	if err := os.RemoveAll(b.data); err != nil {
		t.Fatal(err)
	}
	_, text = b.turn(member)
	has(t, text, "menu: About menu.")
}

func TestGuidesFollowTheProfilesOwn(t *testing.T) {
	b := start(t, profile.Profile{Skills: []string{"wine", "using-fs", "menu"}}, "menu", "wine", "payroll")
	if err := b.library.Delete("using-fs"); err != nil {
		t.Fatal(err)
	}
	before, text := b.turn(owner)
	has(t, before.System+text, "- wine: About wine.\n- menu: About menu.\n", "!payroll", "!using-")
	after, _ := b.turn(owner, "load_tools", `{"capabilities":["memory","fs","core"]}`)
	added, kept := strings.CutPrefix(after.System, before.System)
	if !kept || !strings.HasPrefix(added, "\nusing-memory:\n- Save") {
		t.Errorf("attached: %s", added)
	}
	has(t, added, "using-core:", "!using-fs")
	for _, name := range []string{"payroll", "using-fs", "using-web", "../menu"} {
		_, text = b.turn(owner, "activate_skill", fmt.Sprintf(`{"name":%q}`, name))
		has(t, text, fmt.Sprintf("unknown skill %q; there are: ", name), "menu, using-core")
	}
	_, text = b.turn(owner, "activate_skill", `{}`)
	has(t, text, "- menu: About menu.", "- using-core (platform): ", "!payroll")

	_, text = start(t, profile.Profile{Skills: []string{}}, "menu").turn(owner, "activate_skill", `{"name":"menu"}`)
	has(t, text, `unknown skill "menu"`)
}

func TestTheOperatorsGuideIsHiddenWithItsCapability(t *testing.T) {
	b := start(t, profile.Profile{}, "using-oven", "using-knives")
	_, text := b.turn(owner, "activate_skill", `{}`)
	has(t, text, "using-knives", "!using-oven")
}

func TestOwnersOnly(t *testing.T) {
	b := start(t, profile.Profile{Skills: []string{"administering-pools"}})
	req, text := b.turn(owner)
	has(t, text, "!administering")
	_, text = b.turn(owner, "activate_skill", `{}`)
	has(t, text, "administering-pools", "administering-profiles")
	has(t, req.System, "!administering")
	_, text = b.turn(owner, "activate_skill", `{"name":"administering-pools"}`)
	has(t, text, "[pools.")
	_, text = b.turn(member)
	has(t, text, "!administering")
	_, text = b.turn(member, "activate_skill", `{"name":"administering-pools"}`)
	has(t, text, "unknown skill", "![pools.")
}

func TestManySkillsStayCheap(t *testing.T) {
	b := start(t, profile.Profile{})
	for i := range 150 {
		b.write(fmt.Sprintf("recipe-%03d/SKILL.md", i), fmt.Sprintf("---\nname: recipe-%03d\ndescription: %s\n---", i, strings.Repeat("汤", 1024)))
		if i != 4 && i != 149 {
			continue
		}
		if _, err := b.library.List(); err != nil {
			t.Fatal(err)
		}
		_, text := b.turn(owner)
		has(t, text, "recipe-004")
		if len(text) > 1200 || strings.Contains(text, "汤") != (i == 4) {
			t.Errorf("%d bytes: %s", len(text), text)
		}
	}
}

func (b *bot) write(name, content string) {
	name = filepath.Join(b.data, "skills", name)
	if os.MkdirAll(filepath.Dir(name), 0o755) != nil || os.WriteFile(name, []byte(content), 0o644) != nil {
		b.t.Fatal("cannot write ", name)
	}
}

func TestFiles(t *testing.T) {
	b := start(t, profile.Profile{}, "menu", "wine")
	b.write("menu/references/soups.md", "\ufeffLeek\r\nPea")
	b.write("menu/assets/logo.png", "\x89PNG\r\n\x00")
	for args, want := range map[string]string{
		`{"name":"menu"}`: "assets/logo.png, references/soups.md]",
		`{"name":"menu","file":"./references/soups.md"}`:                  "Leek\nPea",
		`{"name":"menu","file":"assets/logo.png"}`:                        "not text",
		`{"name":"menu","file":"assets/logo.png","save_as":"a/logo.png"}`: "Copied",
		`{"name":"menu","file":"SKILL.md","save_as":"a/menu.md"}`:         "Copied",
		`{"name":"menu","file":"../wine/SKILL.md"}`:                       `"../wine/SKILL.md" leaves the folder of the skill menu`,
		`{"name":"using-fs","file":"a.md"}`:                               `no file "a.md"`,
		`{"file":"a.md"}`:                                                 "needs the skill's name",
	} {
		has(t, b.Tool("activate_skill", args).Text, want)
	}
	has(t, b.Read("a/logo.png")+b.Read("a/menu.md"), "\x89PNG\r\n\x00Do menu well.")
	if risk := b.Judge("activate_skill", `{"name":"menu","file":"a","save_as":"a"}`).Risk.String(); risk != "low" {
		t.Errorf("a copy is of risk %s", risk)
	}
	if err := os.Symlink("../wine/SKILL.md", filepath.Join(b.data, "skills/menu/wine.md")); err != nil {
		t.Fatal(err)
	}
	has(t, b.Tool("activate_skill", `{"name":"menu"}`).Text, `"menu": the link wine.md leaves the skill's folder`)
}
