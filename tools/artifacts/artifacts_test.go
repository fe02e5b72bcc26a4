package artifacts_test

import (
	"fmt"
	"strings"
	"testing"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/runtime/engine"
	"remora/test/kit/rig"
	"remora/tools/artifacts"
	"remora/tools/artifacts/storage"
)

func start(t *testing.T, s3 storage.S3, rules workspace.Rules) *rig.Rig {
	data := t.TempDir()
	return rig.New(t, func(c *engine.Engine) {
		c.Profiles.Defined = map[string]profile.Profile{profile.Default: {Tools: []string{"@artifacts"}, FS: rules}}
		c.AddTools(artifacts.New(s3, data, c.Log))
	})
}

func TestTools(t *testing.T) {
	r := start(t, storage.S3{}, workspace.Rules{})
	r.Write("out/menu.txt", "soup")
	for _, step := range [][3]string{
		{"list_artifacts", `{}`, "Artifacts: 0"},
		{"save_artifact", `{"path":"out/menu.txt"}`, "Saved the artifact menu.txt (4 B)."},
		{"save_artifact", `{"name":"menu.txt","content":"salad"}`, `already an artifact "menu.txt"`},
		{"save_artifact", `{"name":"menu","content":"tea"}`, "Saved"},
		{"get_artifact", `{"name":"menu.txt"}`, "Copied it to artifacts/menu.txt (4 B)."},
		{"save_artifact", `{"name":"menu.txt","content":"salad","overwrite":true}`, "Saved"},
		{"get_artifact", `{"name":"menu.txt"}`, "Copied it to artifacts/menu-2.txt (5 B)."},
		{"get_artifact", `{"name":"menu","path":"out/"}`, "Copied it to out/menu (3 B)."},
		{"list_artifacts", `{"prefix":"menu."}`, "Artifacts: 1\nmenu.txt (5 B, 20"},
		{"list_artifacts", `{"offset":9}`, "Artifacts: 2"},
		{"get_artifact", `{"name":"wine"}`, "wine: this chat has no such artifact"},
		{"get_artifact", `{"name":"../menu"}`, `"../menu" cannot name an artifact`},
		{"get_artifact", `{"name":"menu","path":"../menu"}`, "outside"},
		{"save_artifact", `{"path":"out"}`, "out is not an ordinary file"},
		{"save_artifact", `{"path":"gone.txt"}`, "gone.txt"},
		{"save_artifact", `{"content":"x"}`, "give either"},
	} {
		if out := r.Tool(step[0], step[1]); !strings.Contains(out.Text, step[2]) {
			t.Errorf("%s %s: %s", step[0], step[1], out.Text)
		}
	}
	if got := r.Read("artifacts/menu.txt") + r.Read("artifacts/menu-2.txt"); got != "soupsalad" {
		t.Errorf("fetched %q", got)
	}
	if v := r.Judge("save_artifact", `{"path":"out/menu.txt","overwrite":true}`); v.Risk != approvals.Medium || !v.AlwaysAsks {
		t.Errorf("replacing is %v", v.Risk)
	}

	get := rig.Calls(rig.Call("get_artifact", `{"name":"menu.txt","send":true}`))
	r.Model.Script(get)
	r.Say("send the menu")
	if got := string(r.AwaitFile().Contents[0]); got != "salad" {
		t.Errorf("sent %q", got)
	}
	r.Model.Script(get)
	r.Receive(chat.Incoming{At: chat.Address{Platform: "test", Chat: "2"}, From: rig.Member, Text: "and to me"})
	r.Await("no such artifact")
}

func TestLongListsComeInPages(t *testing.T) {
	r := start(t, storage.S3{}, workspace.Rules{})
	for i := range 101 {
		r.Tool("save_artifact", fmt.Sprintf(`{"name":"n%d","content":"x"}`, i))
	}
	first, rest := r.Tool("list_artifacts", `{}`).Text, r.Tool("list_artifacts", `{"offset":100}`).Text
	if !strings.HasSuffix(first, "Go on with offset 100.") || strings.Count(first+rest, "(1 B") != 101 {
		t.Errorf("%s\n%s", first, rest)
	}
}

func TestFileRulesHold(t *testing.T) {
	r := start(t, storage.S3{}, workspace.Rules{Deny: []string{"*.key"}})
	r.Write("door.key", "1234")
	r.Tool("save_artifact", `{"name":"note","content":"x"}`)
	r.Model.Script(rig.Calls(rig.Call("save_artifact", `{"path":"door.key"}`), rig.Call("get_artifact", `{"name":"note","path":"new.key"}`)))
	r.Say("go")
	if reply := r.Await("re: ").Plain(); strings.Contains(reply, "Saved") || strings.Contains(reply, "Copied") || strings.Count(reply, ".key") != 2 {
		t.Error(reply)
	}
}

func TestAMissingKeyIsAToolError(t *testing.T) {
	r := start(t, storage.S3{Bucket: "b"}, workspace.Rules{})
	for name, args := range map[string]string{"save_artifact": `{"name":"a","content":"x"}`, "get_artifact": `{"name":"a"}`, "list_artifacts": `{}`} {
		if out := r.Tool(name, args); !out.Failed || !strings.Contains(out.Text, "REMORA_S3_SECRET_KEY") {
			t.Errorf("%s: %s", name, out.Text)
		}
	}
}
