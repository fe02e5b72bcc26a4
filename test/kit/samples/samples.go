// Package samples finds the optional public files that some tests read.
package samples

import (
	"os"
	"path/filepath"
	"testing"
)

// Path returns a file under REMORA_TESTDATA, or skips the test if that is not set.
func Path(t testing.TB, name string) string {
	t.Helper()
	dir := os.Getenv("REMORA_TESTDATA")
	if dir == "" {
		t.Skipf("REMORA_TESTDATA is not set, so %s is not available", name)
	}
	return filepath.Join(dir, name)
}

// Read returns the content of a file that Path finds.
func Read(t testing.TB, name string) []byte {
	t.Helper()
	content, err := os.ReadFile(Path(t, name))
	if err != nil {
		t.Fatal(err)
	}
	return content
}
