// Package architecture holds the tests that keep the parts apart.
package architecture

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var (
	platformSDKs = []string{"github.com/go-telegram", "github.com/slack-go"}
	aboveStore   = []string{"remora/adapters", "remora/runtime", "remora/tools", "remora/approvals", "remora/media", "remora/app"}
	aboveLeaves  = append([]string{"remora/store"}, aboveStore...)
)

// unknown lists, for a folder and all below it, what it must know nothing of.
var unknown = map[string][]string{
	"adapters":           {"remora/runtime", "remora/tools", "remora/media", "remora/app"},
	"runtime":            append([]string{"remora/adapters", "remora/tools/", "remora/app"}, platformSDKs...),
	"tools":              append([]string{"remora/adapters", "remora/runtime", "remora/app"}, platformSDKs...),
	"approvals":          append([]string{"remora/adapters", "remora/runtime", "remora/tools"}, platformSDKs...),
	"media":              {"remora/adapters", "remora/runtime", "remora/tools", "remora/store", "remora/internal/chat"},
	"store":              aboveStore,
	"locales":            aboveLeaves,
	"internal/chat":      {"remora/"},
	"internal/sandbox":   aboveLeaves,
	"internal/workspace": aboveLeaves,
	"internal/netguard":  aboveLeaves,
	"cmd/bot":            aboveLeaves[:len(aboveLeaves)-1],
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
	root := os.DirFS("../..")
	for folder, banned := range unknown {
		banned = append(slices.Clone(banned), "remora/test")
		err := fs.WalkDir(root, folder, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), "../../"+path, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, spec := range file.Imports {
				imported, _ := strconv.Unquote(spec.Path.Value)
				if slices.ContainsFunc(banned, func(prefix string) bool { return strings.HasPrefix(imported, prefix) }) {
					t.Errorf("%s imports %s", path, imported)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
