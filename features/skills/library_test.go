package skills

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/text/encoding/unicode"

	"remora/approvals/profile"
)

const menu = "---\nname: menu\ndescription: Writes the café's menu.\nallowed-tools: Bash(git add:*) Read\n---\n# Menu\n\n---\nSoup first.\n"

// zipOf takes names and contents in turn. A content that starts with "-> " makes a link.
func zipOf(pairs ...string) string {
	var out bytes.Buffer
	archive := zip.NewWriter(&out)
	for pair := range slices.Chunk(pairs, 2) {
		header := &zip.FileHeader{Name: pair[0], Method: zip.Deflate}
		content, link := strings.CutPrefix(pair[1], "-> ")
		if link {
			header.SetMode(fs.ModeSymlink | 0o777)
		}
		w, _ := archive.CreateHeader(header)
		_, _ = w.Write([]byte(content))
	}
	archive.Close()
	return out.String()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func add(t *testing.T, l *Library, upload string) Skill {
	t.Helper()
	skill, err := l.Add(strings.NewReader(upload))
	must(t, err)
	return skill
}

func find(list []Skill, name string) Skill {
	if at := slices.IndexFunc(list, func(s Skill) bool { return s.Name == name }); at >= 0 {
		return list[at]
	}
	return Skill{}
}

func TestAddAsPeopleSaveIt(t *testing.T) {
	want := Skill{Name: "menu", Description: "Writes the café's menu.", AllowedTools: []string{"Bash(git add:*)", "Read"}, Body: "# Menu\n\n---\nSoup first."}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(menu)
	for name, upload := range map[string]string{
		"plain":        menu,
		"Notepad":      "\ufeff" + strings.ReplaceAll(menu, "\n", "\r\n"),
		"UTF-16":       utf16,
		"loose":        "\n" + strings.Replace(menu, "---\n", "--- \n", 2),
		"pasted":       strings.Replace(menu, ": ", ":\u00a0", 3),
		"commas":       strings.Replace(menu, ") Read", "), Read", 1),
		"list":         strings.Replace(menu, "Bash(git add:*) Read", "\n  - Bash(git add:*)\n  - Read\nmetadata: {version: 1}", 1),
		"folded":       strings.Replace(menu, "Writes the", ">\n  Writes\n  the", 1),
		"zip flat":     zipOf("./SKILL.md", menu, "./scripts/a.py", "1"),
		"zip Finder":   zipOf("menu/", "", "menu/SKILL.md", menu, "menu/scripts/a.py", "1", "menu/.DS_Store", "x", "__MACOSX/menu/._SKILL.md", "x"),
		"zip Windows":  zipOf(`menu\scripts\`, "", `menu\skill.md`, menu, `menu\scripts\a.py`, "1"),
		"zip of a git": zipOf("r-main/README.md", "x", "r-main/skills/menu/SKILL.md", menu, "r-main/skills/menu/scripts/a.py", "1"),
	} {
		t.Run(name, func(t *testing.T) {
			l := NewLibrary(t.TempDir(), &profile.Set{})
			added := add(t, l, upload)
			folder, err := l.Open("menu")
			must(t, err)
			defer folder.Close()
			if !reflect.DeepEqual(added, want) || !reflect.DeepEqual(folder.Skill, want) {
				t.Errorf("added %+v, opened %+v", added, folder.Skill)
			}
			if strings.HasPrefix(name, "zip") && !slices.Equal(folder.Files, []string{"scripts/a.py"}) {
				t.Errorf("files: %q", folder.Files)
			}
		})
	}
	long := add(t, NewLibrary(t.TempDir(), &profile.Set{}), "---\nname: a\ndescription: "+strings.Repeat("é", 1100)+"\n---")
	if long.Description != strings.Repeat("é", 1023)+"…" {
		t.Errorf("a long one: %q", long.Description)
	}
	colon := add(t, NewLibrary(t.TempDir(), &profile.Set{}), "---\nname: a\ndescription: Use when: asked for \"a\"\n---")
	if colon.Description != `Use when: asked for "a"` {
		t.Errorf("with a colon: %q", colon.Description)
	}
}

func TestBadUploadChangesNothing(t *testing.T) {
	l := NewLibrary(t.TempDir(), &profile.Set{})
	add(t, l, menu)
	next := strings.Replace(menu, "Soup", "Salad", 1)
	many := []string{"SKILL.md", next}
	for i := range mostFiles {
		many = append(many, fmt.Sprint(i), "")
	}
	for want, upload := range map[string]string{
		"must begin with":              "# Menu",
		`"My Menu" must be`:            strings.Replace(menu, "name: menu", "name: My Menu", 1),
		`"../menu" must be`:            strings.Replace(menu, "name: menu", "name: ../menu", 1),
		"needs a description":          "---\nname: menu\n---\n",
		"line 3":                       "---\nname: menu\nname: again\n---\n",
		"over 128 KB":                  menu + strings.Repeat("x", mostMainBytes),
		"neither a zip":                "\x1f\x8b\x08\x00",
		"damaged":                      zipOf("SKILL.md", next)[:60],
		"no SKILL.md":                  zipOf("a.md", next),
		"several skills":               zipOf("a/SKILL.md", next, "b/SKILL.md", next),
		`"menu/../../x" leaves`:        zipOf("menu/SKILL.md", next, "menu/../../x", "x"),
		"link scripts/up leaves":       zipOf("SKILL.md", next, "scripts/up", "-> ../../menu/SKILL.md"),
		"link absolute leaves":         zipOf("SKILL.md", next, "absolute", "-> "+l.path("menu", mainFile)),
		"link gone leads nowhere":      zipOf("SKILL.md", next, "gone", "-> nothing"),
		"self is neither":              zipOf("SKILL.md", next, "self", "-> ."),
		"twice: file exists":           zipOf("SKILL.md", next, "twice", "1", "twice", "2"),
		"at most 20 MB":                zipOf("SKILL.md", next, "zeros", string(make([]byte, MostBytes))),
		"skill may hold at most 20 MB": string(make([]byte, MostBytes+1)),
		"at most 1000 files":           zipOf(many...),
	} {
		if _, err := l.Add(strings.NewReader(upload)); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
	list, err := l.List()
	must(t, err)
	if len(list) != len(builtins())+1 || !strings.Contains(find(list, "menu").Body, "Soup") || exists(l.path(workDir)) {
		t.Errorf("something changed: %+v", find(list, "menu"))
	}
}

func TestDelete(t *testing.T) {
	data := t.TempDir()
	l := NewLibrary(data, &profile.Set{})
	add(t, l, menu)
	l.profiles.Defined = map[string]profile.Profile{"cook": {Skills: []string{"menu", "using-core"}}}
	if err := l.Delete("menu"); !errors.Is(err, ErrInUse) || !strings.Contains(err.Error(), "cook") {
		t.Errorf("deleting a profile's skill: %v", err)
	}
	if !find(l.Known(), "using-core").Platform || add(t, l, "---\nname: using-core\ndescription: Ours.\n---").Platform {
		t.Error("only the built-in is the platform's")
	}
	must(t, l.Delete("using-core"))
	must(t, NewLibrary(data, &profile.Set{}).Delete("menu"))

	later := NewLibrary(data, &profile.Set{})
	for _, name := range []string{"menu", "using-core", "", "..", "../skills", ".deleted"} {
		if err := later.Delete(name); !errors.Is(err, ErrUnknown) || find(later.Known(), name).Name != "" {
			t.Errorf("%q is still there: %v", name, err)
		}
	}
	must(t, later.Check("using-core"))
	if err := later.Check("menu"); err == nil || err.Error() != `unknown skill "menu"` {
		t.Errorf("Check: %v", err)
	}
}

func TestFoldersPutThereByHand(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := NewLibrary(t.TempDir(), &profile.Set{})
		go func() { _ = l.Watch(t.Context()) }()
		synctest.Wait()
		for _, name := range []string{"menu", "Menu copy", "leaky"} {
			must(t, os.MkdirAll(l.path(name), 0o755))
			must(t, os.WriteFile(l.path(name, mainFile), []byte(menu), 0o644))
		}
		must(t, os.Symlink("../menu/SKILL.md", l.path("leaky", "notes.md")))
		must(t, os.Symlink("menu", l.path("linked")))
		if find(l.Known(), "menu").Name != "" {
			t.Error("Known read the disk")
		}
		time.Sleep(6 * time.Second)
		for name, want := range map[string]string{"menu": "", "Menu copy": `names it "menu"`, "leaky": "link notes.md leaves", "linked": "is a link"} {
			if got := find(l.Known(), name); got.Name != name || !strings.Contains(got.Problem, want) || (l.Check(name) == nil) != (want == "") {
				t.Errorf("%s: %+v", name, got)
			}
		}
	})
}

func TestReplacementIsWhole(t *testing.T) {
	data := t.TempDir()
	l := NewLibrary(data, &profile.Set{})
	add(t, l, menu)
	// As a kill between the two renames leaves it.
	must(t, os.Rename(l.path("menu"), l.path(replacedDir, "menu")))
	must(t, os.MkdirAll(l.path(workDir, "half"), 0o755))
	if find(NewLibrary(data, &profile.Set{}).Known(), "menu").Body == "" {
		t.Fatal("the skill was lost")
	}
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			if _, err := NewLibrary(data, &profile.Set{}).Add(strings.NewReader(zipOf("SKILL.md", fmt.Sprint(menu, i), "n", fmt.Sprint(i)))); err != nil {
				t.Error(err)
			}
		})
	}
	writers.Wait()
	folder, err := l.Open("menu")
	must(t, err)
	defer folder.Close()
	if n, _ := folder.Read("n"); len(n) != 1 || !strings.HasSuffix(folder.Body, string(n)) || len(folder.Files) != 1 {
		t.Errorf("a mixture: %q with %q in %q", folder.Body, n, folder.Files)
	}
}
