package skills

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Folder is a skill whose files have been checked. The caller closes it.
type Folder struct {
	Skill
	// Files are its files' paths, but for SKILL.md.
	Files []string
	root  *os.Root // nil for a built-in
}

// Close releases the folder.
func (f *Folder) Close() {
	if f.root != nil {
		f.root.Close()
	}
}

// Resolve returns the clean path of one of the skill's files.
func (f *Folder) Resolve(file string) (string, error) {
	clean := path.Clean(strings.ReplaceAll(file, `\`, "/"))
	switch {
	case !fs.ValidPath(clean):
		return "", fmt.Errorf("the path %q leaves the folder of the skill %s", file, f.Name)
	case !slices.Contains(f.Files, clean):
		return "", fmt.Errorf("the skill %s has no file %q; activating it lists its files", f.Name, file)
	}
	return clean, nil
}

// Read returns one of the skill's files. Of SKILL.md it gives the instructions.
func (f *Folder) Read(file string) ([]byte, error) {
	if isMain(file) {
		return []byte(f.Body), nil
	}
	clean, err := f.Resolve(file)
	if err != nil {
		return nil, err
	}
	return f.root.ReadFile(clean)
}

// isJunk reports whether a name is one that file managers and version control leave in a folder.
func isJunk(name string) bool {
	return strings.HasPrefix(name, "._") || slices.Contains([]string{"__MACOSX", ".DS_Store", "Thumbs.db", "desktop.ini", ".git", "__pycache__"}, name)
}

func isMain(name string) bool { return strings.EqualFold(name, mainFile) }

var (
	errTooBig  = fmt.Errorf("a skill may hold at most %d MB", MostBytes>>20)
	errTooMany = fmt.Errorf("a skill may hold at most %d files", mostFiles)
)

// readFolder reads a skill and checks every file of it. Root is closed with the Folder, or at once on an error.
func readFolder(root *os.Root) (*Folder, error) {
	f := &Folder{root: root}
	var size int64
	var main string
	err := fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case isJunk(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case isJunk(entry.Name()) || entry.IsDir():
			return nil
		}
		info, err := root.Stat(name)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return fmt.Errorf("the link %s leads nowhere", name)
		case err != nil && entry.Type() == fs.ModeSymlink:
			return fmt.Errorf("the link %s leaves the skill's folder", name)
		case err != nil:
			return err
		case !info.Mode().IsRegular():
			return fmt.Errorf("%s is neither a file nor a link to one", name)
		case isMain(name):
			main = name
		default:
			f.Files = append(f.Files, name)
		}
		size += info.Size()
		if size > MostBytes {
			return errTooBig
		}
		if len(f.Files) >= mostFiles {
			return errTooMany
		}
		return nil
	})
	if err == nil {
		f.Skill, err = readMain(root, main)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

func readMain(root *os.Root, name string) (Skill, error) {
	if name == "" {
		return Skill{}, errors.New("there is no " + mainFile)
	}
	file, err := root.Open(name)
	if err != nil {
		return Skill{}, err
	}
	defer file.Close()
	raw, err := io.ReadAll(io.LimitReader(file, mostMainBytes+1))
	if err != nil {
		return Skill{}, err
	}
	return parse(raw)
}
