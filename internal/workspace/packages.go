package workspace

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"

	"golang.org/x/sys/unix"

	"remora/locales"
)

// Caveat is the sentence that says what undo does not cover.
func Caveat() locales.Text { return locales.New("workspace.caveat") }

// isPackageFolder reports whether a folder is one that a package manager fills, and can fill again.
// The rest of a Python environment is kept, since a project may share its folders.
func isPackageFolder(parent int, name string, depth int) bool {
	there := func(path string) bool {
		var st unix.Stat_t
		return unix.Fstatat(parent, path, &st, unix.AT_SYMLINK_NOFOLLOW) == nil
	}
	return name == "node_modules" || name == "site-packages" && depth >= 2 && there("../../pyvenv.cfg") && there("../../bin/python")
}

func packagesAt(st *unix.Stat_t) state {
	return state{Kind: packages, Sum: identify(&unix.Stat_t{Ino: st.Ino})}
}

// installedScript reports whether a change made a Python package's program, in an
// environment that stays. Taking back only that would leave the package broken.
func installedScript(root *os.Root, path string, changes map[string]change) bool {
	bin := filepath.Dir(path)
	if filepath.Base(bin) != "bin" || changes[path].Before.Kind != absent {
		return false
	}
	venv, err := fs.Sub(root.FS(), filepath.Dir(bin))
	if err != nil {
		return false
	}
	records, _ := fs.Glob(venv, "lib/python*/site-packages/*.dist-info/RECORD")
	for _, record := range records {
		if _, goes := changes[filepath.Join(filepath.Dir(bin), record, "../..")]; goes {
			return false
		}
		if listed, _ := fs.ReadFile(venv, record); bytes.Contains(listed, []byte("../../../bin/"+filepath.Base(path)+",")) {
			return true
		}
	}
	return false
}

// inPackages reports whether a path is, or lies in, a folder that scans pass over.
func (d *folders) inPackages(path string) bool {
	for ; path != "."; path = filepath.Dir(path) {
		if name := filepath.Base(path); name == "node_modules" || name == "site-packages" {
			dir, err := openFolder(unix.AT_FDCWD, filepath.Join(d.files, filepath.Dir(path)))
			if err != nil {
				return false
			}
			is := isPackageFolder(dir, name, depthOf(path))
			_ = unix.Close(dir)
			if is {
				return true
			}
		}
	}
	return false
}
