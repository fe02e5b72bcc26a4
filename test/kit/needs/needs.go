// Package needs skips a test whose outside program is missing, so that the rest
// still run for someone who may not install it.
package needs

import (
	"os"
	"testing"

	"remora/internal/programs"
)

// Missing ends a test for want of something that the installer brings.
// With NO_SKIPS set, as in CI, that is a failure.
func Missing(t testing.TB, what string) {
	t.Helper()
	end := t.Skipf
	if os.Getenv("NO_SKIPS") != "" {
		end = t.Fatalf
	}
	end("%s is not installed; `scripts/install test` adds it", what)
}

// Programs ends the test unless the bot would find each program.
func Programs(t testing.TB, names ...string) {
	t.Helper()
	for _, name := range names {
		if _, err := programs.Find(name); err != nil {
			Missing(t, name)
		}
	}
}

// Minimal ends the test unless all of the smallest installation is here.
func Minimal(t testing.TB) {
	t.Helper()
	for _, need := range programs.Needs() {
		if need.Minimal && !need.Present() {
			Missing(t, need.Name)
		}
	}
}

// Cities ends the test without the system's list of time zones.
func Cities(t testing.TB) {
	t.Helper()
	Path(t, "/usr/share/zoneinfo/zone.tab")
}

// Path returns path, or ends the test if an installer's step has not made it.
func Path(t testing.TB, path string) string {
	t.Helper()
	if _, err := os.Stat(path); err != nil {
		Missing(t, path)
	}
	return path
}
