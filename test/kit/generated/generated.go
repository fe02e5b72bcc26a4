// Package generated keeps the parts of the docs that come from the code in step with it.
package generated

import (
	"flag"
	"os"
	"regexp"
	"slices"
	"testing"
)

var update = flag.Bool("update", false, "rewrite the generated parts of the docs")

// Section fails unless the first match of pattern in a file is want. With -update it writes that there.
func Section(t *testing.T, path, pattern, want string) {
	t.Helper()
	page, err := os.ReadFile(path)
	at := regexp.MustCompile(pattern).FindIndex(page)
	switch {
	case at == nil:
		t.Fatalf("%s has nothing like %s (%v)", path, pattern, err)
	case *update:
		if err := os.WriteFile(path, slices.Concat(page[:at[0]], []byte(want), page[at[1]:]), 0o644); err != nil {
			t.Fatal(err)
		}
	case string(page[at[0]:at[1]]) != want:
		t.Errorf("%s is stale: run this package's tests with -update", path)
	}
}
