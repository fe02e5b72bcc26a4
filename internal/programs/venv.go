package programs

import (
	"cmp"
	"os"
	"path/filepath"
)

// Venvs returns where the installer may have made the bot's Python environment of a name.
// It leaves a file "ready" in one that is complete.
func Venvs(name string) []string {
	home, _ := os.UserHomeDir()
	own := cmp.Or(os.Getenv("XDG_DATA_HOME"), filepath.Join(home, ".local", "share"))
	return []string{filepath.Join("/usr/local/lib/remora", name), filepath.Join(own, "remora", name)}
}
