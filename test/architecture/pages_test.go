package architecture

import (
	"os"
	"regexp"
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
