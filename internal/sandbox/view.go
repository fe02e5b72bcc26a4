package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remora/internal/programs"
)

// systemPaths are what programs need of the host. The rest of /etc may hold secrets.
var systemPaths = []string{
	"/usr", "/bin", "/sbin", "/lib", "/lib64",
	"/etc/alternatives", "/etc/ld.so.cache", "/etc/fonts", "/var/cache/fontconfig", "/etc/chromium.d",
	"/etc/ssl/certs", "/etc/pki/tls/certs", "/etc/pki/tls/cert.pem", "/etc/pki/ca-trust", "/etc/crypto-policies",
}

// view is the part of the host that every command sees.
type view struct {
	paths []string
	// links are the system folders that only point into /usr, as pairs of target and name.
	links [][2]string
	// hidden lie within paths.
	hidden []string
}

func newView(read, hide []string) view {
	var v view
	for _, path := range slices.Concat(systemPaths, read) {
		target, err := filepath.EvalSymlinks(path)
		switch {
		case err != nil:
		case filepath.Dir(path) == "/" && target != path && within(target, "/usr"):
			v.links = append(v.links, [2]string{target, path})
		default:
			v.paths = append(v.paths, path)
		}
	}
	for _, path := range hide {
		path, err := filepath.EvalSymlinks(path)
		if err == nil && slices.ContainsFunc(v.paths, func(seen string) bool { return path != seen && within(path, seen) }) {
			v.hidden = append(v.hidden, path)
		}
	}
	return v
}

// carve returns paths that together cover path, except for what is hidden.
func (v view) carve(path string) []string {
	if slices.Contains(v.hidden, path) {
		return nil
	}
	if !slices.ContainsFunc(v.hidden, func(hidden string) bool { return within(hidden, path) }) {
		return []string{path}
	}
	var parts []string
	entries, _ := os.ReadDir(path)
	for _, entry := range entries {
		if entry.Type()&os.ModeSymlink == 0 {
			parts = append(parts, v.carve(filepath.Join(path, entry.Name()))...)
		}
	}
	return parts
}

func within(path, dir string) bool {
	return path == dir || strings.HasPrefix(path, strings.TrimSuffix(dir, "/")+"/")
}

// environment is all that a command inherits. Later entries win.
func environment(tmp string, extra []string) []string {
	return append([]string{
		"PATH=" + programs.Path, "HOME=" + tmp, "TMPDIR=" + tmp, "LANG=C.UTF-8", "TERM=dumb",
		// Git gives up when Landlock refuses it these files.
		"GIT_CONFIG_NOSYSTEM=1", "GIT_ATTR_NOSYSTEM=1",
	}, extra...)
}
