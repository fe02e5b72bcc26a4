package providertest

import (
	"strings"
	"testing"
)

// WantText checks that got holds each of wanted.
func WantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
}
