package architecture

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"regexp"
	"strings"
	"testing"
)

var units = strings.NewReplacer(
	",", "", " KiB", "<<10", " MiB", "<<20", " GiB", "<<30", " kB", "*1e3", " MB", "*1e6", " GB", "*1e9",
	" seconds", "", " minutes", "*60", " minute", "*60", " hours", "*3600", " days", "*86400",
	"time.Second", "1", "time.Minute", "60", "time.Hour", "3600", "day", "86400", "store.Day", "86400", "Day", "86400",
)

// A figure on the page is a link to its file, titled with the constant's name.
func TestTheLimitsPageHasTheCodesFigures(t *testing.T) {
	page, err := os.ReadFile("../../docs/limits.md")
	figures := regexp.MustCompile(`\[([^]]+)\]\((\S+\.go) "(\w+)"\)`).FindAllStringSubmatch(string(page), -1)
	if len(figures) == 0 {
		t.Fatal("the page has no figures", err)
	}
	for _, figure := range figures {
		stated, path, name := figure[1], figure[2], figure[3]
		value := constant(t, "../../docs/"+path, name)
		equal, err := types.Eval(token.NewFileSet(), nil, token.NoPos, units.Replace(stated+" == "+value))
		if err != nil || equal.Value.String() != "true" {
			t.Errorf("docs/limits.md says %s, but %s in %s is %q (%v)", stated, name, path, value, err)
		}
	}
}

func constant(t *testing.T, path, name string) (value string) {
	file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	for node := range ast.Preorder(file) {
		if spec, ok := node.(*ast.ValueSpec); ok {
			for i := range spec.Values {
				if spec.Names[i].Name == name {
					return types.ExprString(spec.Values[i])
				}
			}
		}
	}
	return ""
}
