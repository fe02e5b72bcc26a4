package app

import (
	"strings"
	"testing"
)

func TestABadAddressOfAKeylessProviderIsNamed(t *testing.T) {
	for _, text := range []string{"SEARXNG_URL=localhost:8888", "POLLINATIONS_BASE_URL=localhost:8888\nREMORA_IMAGE_MODEL=pollinations"} {
		name, _, _ := strings.Cut(text, "=")
		t.Run(name, func(t *testing.T) {
			if _, err := withDotEnv(t, text); err == nil || !strings.Contains(err.Error(), name) {
				t.Errorf("got %v", err)
			}
		})
	}
}
