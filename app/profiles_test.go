package app

import (
	"cmp"
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
	"remora/test/kit/needs"
)

// configured builds the whole bot from the text of a remora.toml.
func configured(t *testing.T, toml string) (*Bot, error) {
	t.Helper()
	t.Chdir(t.TempDir())
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	if err := os.WriteFile("remora.toml", []byte(toml), 0o600); err != nil {
		t.Fatal(err)
	}
	a, err := offline(t.Context(), t.TempDir())
	if err == nil {
		t.Cleanup(a.Close)
	}
	return a, err
}

func TestTheExampleProfilesLoad(t *testing.T) {
	example, err := os.ReadFile("../remora.example.toml")
	if err != nil {
		t.Fatal(err)
	}
	a, err := configured(t, string(example))
	if err != nil || len(a.Profiles.All()) != 5 {
		t.Fatal(err)
	}
	for _, tool := range a.Gate.Env("c", store.Chat{Profile: "media-only"}, "main", store.Conversation{Run: &store.Run{}}).Scope {
		if tool.RunsCode || tool.Risk > approvals.Low || tool.Capability != "media" && tool.Capability != "core" {
			t.Errorf("a public bot would offer %s", tool.Name)
		}
	}
}

func TestAFaultInAProfileOrPoolIsNamed(t *testing.T) {
	for toml, want := range map[string]string{
		`profiles.p.tools = ["@fs", "web_x*"]`: `profiles.p: the tool selector "web_x*" matches nothing`,
		`profiles.p.mode = "wild"`:             "wild",
		`profiles.p.model = "gpt"`:             `"gpt" is not gemini/NAME`,
		`profiles.p.tool = []`:                 `unknown key "profiles.p.tool"`,
		`profiles."My Bot".mode = "ask"`:       `"My Bot" must be`,
		`profiles.p.fs.deny = ["/etc"]`:        `"/etc" is not a glob within`,
		`profiles.p.fs.write = []`:             "run_node, run_python, run_shell, start_process",
		`pools.x.lead = ["nobody"]`:            `pools.x: there is no profile "nobody"`,
		`pools.".." = {lead = ["default"]}`:    `".." must be`,
	} {
		if _, err := configured(t, toml); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", toml, err, want)
		}
	}
}

func TestFileRulesHoldForEveryKindOfTool(t *testing.T) {
	needs.Programs(t, "ffmpeg")
	a, err := configured(t, `[profiles.p]
tools = ["@fs", "@media", "@office", "@browser", "@vfs", "send_file", "diagnostics", "query", "preview", "create_dashboard", "read_notebook"]
fs = { write = ["out"], deny = ["hidden"] }`)
	if err != nil {
		t.Fatal(err)
	}
	ws := a.Workspaces.Open(operatorChat)
	for name, content := range map[string]string{
		"hidden/a.txt": "hush", "hidden/t.csv": "hush\n1\n", "hidden/x.json": "{hush", "hidden/s.srt": "1\n00:00:00,000 --> 00:00:01,000\nhush\n", "open.txt": "plain", "out/k": "",
	} {
		if err := ws.Write(name, []byte(content)); err != nil {
			t.Fatal(err)
		}
	}
	for _, name := range []string{"hidden/p.png", "open.png", "open.mp4"} {
		if err := exec.Command("ffmpeg", "-f", "lavfi", "-i", "testsrc=size=64x64", "-frames:v", "1", filepath.Join(ws.Dir(), name)).Run(); err != nil {
			t.Fatal(err)
		}
	}
	run := func(tool, args string) (text string, failed bool) {
		started := &store.Run{ID: "r", Starter: chat.User{ID: "test:1", Role: chat.Owner}}
		env := a.Gate.Env(operatorChat, store.Chat{Mode: "yolo", Profile: "p"}, "main", store.Conversation{Run: started})
		v := a.Gate.Judge(t.Context(), env, transcript.Call{Name: tool, Args: args})
		if v.Err != nil {
			return v.Err.Error(), true
		}
		out := a.Gate.Run(t.Context(), env, v, nil)
		return out.Text, out.Failed
	}
	before := filesOutside(t, ws.Dir(), "out")
	for _, call := range []string{
		`read_file {"path":"hidden/a.txt"}`, `word_count {"path":"hidden/a.txt"}`, `send_file {"path":"hidden/a.txt"}`, `send_file {"path":"hidden"}`,
		`write_file {"path":"new.txt","content":"x"}`, `edit_file {"path":"open.txt","old":"plain","new":"x"}`, `delete_file {"path":"open.txt"}`, `mkdir {"path":"d"}`,
		`project_init {}`, `media_info {"path":"hidden/p.png"}`, `ocr_image {"path":"hidden/p.png"}`, `image_edit {"input":"open.png","operation":"grayscale"}`,
		`media_subtitles {"input":"open.mp4","srt":"hidden/s.srt","output":"out/v.mp4"}`, `media_from_images {"folder":"hidden","output":"out/v.mp4"}`,
		`read_xlsx {"path":"hidden/t.csv"}`, `read_pdf {"path":"hidden/a.txt"}`, `read_docx {"path":"hidden/a.txt"}`, `write_docx {"path":"a.docx","markdown":"x"}`,
		`write_document {"path":"a.md","content":"x"}`, `write_xlsx {"path":"a.xlsx","sheets":[{"name":"s","rows":[["a"]]}]}`, `write_pptx {"path":"a.pptx","slides":[{"title":"t"}]}`,
		`query {"integration_id":"hidden/t.csv","sql":"select * from data"}`, `read_notebook {"path":"hidden/x.json"}`, `diagnostics {"path":"hidden/x.json"}`,
		`scaffold_site {"name":"s","pages":[{"title":"Home"}]}`, `screenshot {"url":"hidden/a.txt","output":"out/s.png"}`,
		`vfs_execute {"command":"cp hidden/a.txt out"}`, `vfs_execute {"command":"mv open.txt out"}`,
	} {
		tool, args, _ := strings.Cut(call, " ")
		if text, failed := run(tool, args); !failed || !strings.Contains(text, "profile does not allow") {
			t.Errorf("%s: %s", call, text)
		}
	}
	for _, call := range []string{`list_files {}`, `glob {"pattern":"*"}`, `grep {"pattern":"hush|plain"}`, `vfs_execute {"command":"find"}`} {
		tool, args, _ := strings.Cut(call, " ")
		if text, _ := run(tool, args); strings.Contains(text, "hidden") || !strings.Contains(text, "open.txt") {
			t.Errorf("%s: %s", call, text)
		}
	}
	overlay := func(picture string) (string, bool) {
		filter, _ := json.Marshal("movie=" + filepath.Join(ws.Dir(), picture) + "[m];[in][m]overlay")
		return run("media_edit", `{"input":"open.mp4","operation":"custom","output":"out/o.mp4","extra_args":["-vf",`+string(filter)+`]}`)
	}
	if text, failed := overlay("hidden/p.png"); !failed {
		t.Errorf("a filter read a hidden file: %s", text)
	}
	if text, failed := run("image_edit", `{"input":"open.png","operation":"grayscale","output":"out/g.png"}`); failed {
		t.Errorf("an edit within the rules: %s", text)
	}
	if after := filesOutside(t, ws.Dir(), "out"); !maps.Equal(before, after) {
		t.Errorf("files changed from %v to %v", before, after)
	}
}

func filesOutside(t *testing.T, dir, folder string) map[string]int64 {
	sizes := map[string]int64{}
	err := fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == folder {
			return cmp.Or(err, fs.SkipDir)
		}
		info, err := entry.Info()
		sizes[path] = info.Size()
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return sizes
}
