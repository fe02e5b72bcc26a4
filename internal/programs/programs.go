// Package programs finds the outside programs that tools need, and says how to
// install a missing one. The installer script reads the same table.
package programs

import (
	_ "embed"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	"remora/locales"
)

// Path is where programs are looked up. It leaves out home folders, which a sandbox cannot see.
const Path = "/usr/local/bin:/usr/bin:/bin:/opt/homebrew/bin"

//go:embed programs.tsv
var table string

// Find returns a program's full path, or an error that names what to install.
func Find(name string) (string, error) {
	for _, dir := range filepath.SplitList(Path) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil {
			return path, nil
		}
	}
	return "", locales.New("programs.missing").Code("Program", name).Code("Command", installCommand(name))
}

func installCommand(name string) string {
	column, command := 2, "sudo apt install "
	if runtime.GOOS == "darwin" {
		column, command = 4, "brew install "
	} else if _, err := exec.LookPath("dnf"); err == nil {
		column, command = 3, "sudo dnf install "
	}
	for line := range strings.Lines(table) {
		if fields := strings.Split(strings.TrimSpace(line), "\t"); fields[0] == name {
			return command + fields[column]
		}
	}
	return command + name
}
