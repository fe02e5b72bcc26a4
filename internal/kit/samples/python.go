package samples

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"
)

// OfficePython runs the Python that has python-docx, python-pptx and openpyxl, and returns what it prints.
func OfficePython(t testing.TB, args ...string) string {
	t.Helper()
	home, _ := os.UserHomeDir()
	out, err := exec.CommandContext(t.Context(), filepath.Join(home, ".cache/remora/office-readers/bin/python"), args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%v (make test installs this Python)\n%s", err, out)
	}
	return string(out)
}
