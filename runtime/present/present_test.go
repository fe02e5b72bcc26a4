package present

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"remora/locales"
)

// The package keeps many keys in constants and arguments, where the catalogue's own test does not look.
func TestEveryKeyHasASentence(t *testing.T) {
	literal := regexp.MustCompile(`"([a-z]+\.[a-z_]+)"`)
	names, _ := filepath.Glob("*.go")
	var keys []string
	for _, name := range names {
		source, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		for _, match := range literal.FindAllStringSubmatch(string(source), -1) {
			key := match[1]
			keys = append(keys, key)
			// A key without a sentence is shown as it is.
			if locales.New(key).Plain(locales.English) == key {
				t.Errorf("%s uses %s, which is not defined", name, key)
			}
		}
	}
	if !slices.Contains(keys, string(Approved)) || !slices.Contains(keys, string(Reset)) {
		t.Errorf("the endings and the receipts are not among the keys found: %v", keys)
	}
}
