// Package architecture holds the tests that keep the parts apart.
package architecture

import (
	"os/exec"
	"slices"
	"strings"
	"testing"
)

// layers lists the top folders. Each may import only those of later rows, and its own as own says.
var layers = [][]string{
	{"test"}, {"cmd"}, {"app"}, {"adapters"}, {"features"}, {"runtime"}, {"tools"},
	{"media", "approvals", "store"}, {"internal", "locales"},
}

// narrower lists what a folder must not import although it lies below.
var narrower = map[string][]string{
	"cmd/bot":       {"adapters", "features", "runtime", "tools", "store", "internal"},
	"adapters":      {"features", "runtime", "tools", "media"},
	"media":         {"internal/chat"},
	"internal/chat": {"internal", "locales"},
}

// separate are the folders whose subfolders know nothing of each other, with the exceptions.
var separate = map[string]map[string][]string{
	"adapters": {"*": {"internal", "sharedstate"}},
	// A digest is a kind of schedule.
	"features": {"digests": {"schedules"}},
}

// libraries are imported only under their folder, and by tests.
var libraries = map[string]string{
	"github.com/go-telegram": "adapters/telegram",
	"github.com/slack-go":    "adapters/slack",
	"go.temporal.io":         "cmd/cluster",
}

func within(path, folder string) bool { return strings.HasPrefix(path+"/", folder+"/") }

// forbidden says why a package may not import another, or nothing if it may.
func forbidden(from, imported string) string {
	for library, folder := range libraries {
		if within(imported, library) && !within(from, folder) && !within(from, "test") {
			return "only " + folder + " may"
		}
	}
	to, ours := strings.CutPrefix(imported, "remora/")
	a, b := strings.Split(from+"/", "/"), strings.Split(to+"/", "/")
	layer := func(top string) int {
		return slices.IndexFunc(layers, func(row []string) bool { return slices.Contains(row, top) })
	}
	switch {
	case layer(a[0]) < 0:
		return "its folder has no rule"
	case !ours:
		return ""
	case a[0] != b[0] && layer(b[0]) <= layer(a[0]) && layer(a[0]) < len(layers)-1, layer(b[0]) < layer(a[0]):
		return "imports run down, never up"
	}
	if allowed, ok := separate[a[0]]; ok && a[0] == b[0] && a[1] != b[1] && b[1] != "" {
		if !slices.Contains(allowed["*"], b[1]) && !slices.Contains(allowed[a[1]], b[1]) {
			return "the folders of " + a[0] + " stand alone"
		}
	}
	for folder, banned := range narrower {
		if within(from, folder) && slices.ContainsFunc(banned, func(other string) bool { return within(to, other) }) {
			return folder + " must not know it"
		}
	}
	return ""
}

func TestOnlyTheClusterLinksTemporal(t *testing.T) {
	for binary, want := range map[string]bool{"remora/cmd/bot": false, "remora/cmd/cluster": true} {
		linked, err := exec.Command("go", "list", "-deps", binary).CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, linked)
		}
		if got := strings.Contains(string(linked), "go.temporal.io/"); got != want {
			t.Errorf("%s links Temporal: %v", binary, got)
		}
	}
}

func TestImports(t *testing.T) {
	out, err := exec.Command("go", "list", "-f", `{{.ImportPath}} {{join .Imports " "}}`, "remora/...").Output()
	if err != nil || !strings.Contains(string(out), "remora/runtime/agent ") {
		t.Fatalf("%v\n%s", err, out)
	}
	for line := range strings.Lines(string(out)) {
		names := strings.Fields(line)
		from := strings.TrimPrefix(names[0], "remora/")
		for _, imported := range append(names[1:], "") {
			if why := forbidden(from, imported); why != "" {
				t.Errorf("%s imports %s: %s", from, imported, why)
			}
		}
	}
}

func TestTheImportRulesRefuse(t *testing.T) {
	for _, pair := range [][2]string{
		{"runtime/agent", "remora/features/workflows"}, {"features/memory", "remora/features/pools"},
		{"adapters/slack", "remora/adapters/telegram"}, {"adapters/slack", "remora/runtime/inbox"},
		{"store", "remora/approvals"}, {"internal/disk", "remora/store"}, {"app", "remora/test/kit/rig"},
		{"runtime/outbox", "github.com/slack-go/slack"}, {"utils", "fmt"},
	} {
		if forbidden(pair[0], pair[1]) == "" {
			t.Errorf("%s may import %s", pair[0], pair[1])
		}
	}
}
