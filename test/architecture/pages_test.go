package architecture

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// Each block of Go on the page is the whole of the file that the line before it links to.
func TestThePageOnAddingAToolShowsTheRealCode(t *testing.T) {
	page, err := os.ReadFile("../../docs/adding-a-tool.md")
	if err != nil {
		t.Fatal(err)
	}
	blocks := regexp.MustCompile("(?s)\\(([^()]+\\.go)\\):\n\n```go\n(.*?)```\n").FindAllStringSubmatch(string(page), -1)
	if len(blocks) < 2 || len(blocks) != strings.Count(string(page), "```go") {
		t.Fatalf("only %d blocks of Go name their file", len(blocks))
	}
	for _, block := range blocks {
		if source, err := os.ReadFile("../../docs/" + block[1]); err != nil || string(source) != block[2] {
			t.Errorf("docs/adding-a-tool.md differs from %s (%v); copy the file into the page", block[1], err)
		}
	}
}

func TestTheArchitecturePageNamesEveryFolder(t *testing.T) {
	page, err := os.ReadFile("../../docs/architecture.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, top := range slices.Concat(layers...) {
		names := []string{top + "/"}
		entries, _ := os.ReadDir("../../" + top)
		for _, entry := range entries {
			if entry.IsDir() && entry.Name() != "testdata" && top != "locales" {
				names = append(names, entry.Name())
			}
		}
		for _, name := range names {
			if !strings.Contains(string(page), "`"+name+"`") {
				t.Errorf("docs/architecture.md does not name %s, of %s", name, top)
			}
		}
	}
}

func TestEveryLinkToTheSourceLeadsSomewhere(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	for _, path := range pages {
		page, _ := os.ReadFile(path)
		for _, link := range regexp.MustCompile(`\]\((\.\./[^\s)#]+)`).FindAllSubmatch(page, -1) {
			if _, err := os.Stat("../../docs/" + string(link[1])); err != nil {
				t.Errorf("%s: %v", path, err)
			}
		}
	}
	if len(pages) == 0 {
		t.Fatal("there are no pages")
	}
}
