package skills

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// uploadedFile is a file to write, or a link whose content is its target.
type uploadedFile struct {
	name    string
	content []byte
	kind    fs.FileMode // 0 or fs.ModeSymlink
}

// uploadedFiles returns the files of an upload, which is a SKILL.md or a zip of a skill's folder.
func uploadedFiles(upload []byte) ([]uploadedFile, error) {
	if !bytes.HasPrefix(upload, []byte("PK")) {
		if _, isText := decodeText(upload); !isText {
			return nil, fmt.Errorf("this is neither a zip nor a %s in UTF-8", mainFile)
		}
		return []uploadedFile{{name: mainFile, content: upload}}, nil
	}
	archive, err := zip.NewReader(bytes.NewReader(upload), int64(len(upload)))
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, fmt.Errorf("the zip is damaged: %w", err)
	}
	entries, err := skillEntries(archive.File)
	if err != nil {
		return nil, err
	}
	var files []uploadedFile
	for _, entry := range entries {
		content, err := readEntry(entry)
		if err != nil {
			return nil, fmt.Errorf("%s in the zip: %w", entry.Name, err)
		}
		files = append(files, uploadedFile{entry.Name, content, entry.Mode() & fs.ModeSymlink})
	}
	return files, nil
}

// skillEntries returns what lies under the topmost SKILL.md, named from there.
func skillEntries(all []*zip.File) ([]*zip.File, error) {
	var entries []*zip.File
	var tops []string
	for _, entry := range all {
		// PowerShell writes backslashes.
		name := strings.ReplaceAll(entry.Name, `\`, "/")
		entry.Name = path.Clean(name)
		if strings.HasPrefix(name, "/") || strings.HasPrefix(entry.Name+"/", "../") {
			return nil, fmt.Errorf("the path %q leaves the skill's folder", name)
		}
		if strings.HasSuffix(name, "/") || entry.Mode().IsDir() || slices.ContainsFunc(strings.Split(name, "/"), isJunk) {
			continue
		}
		if !fs.ValidPath(entry.Name) {
			return nil, fmt.Errorf("the name %q is not UTF-8; rename the file", name)
		}
		entries = append(entries, entry)
		if top, base := path.Split(entry.Name); isMain(base) {
			tops = append(tops, top)
		}
	}
	if len(tops) == 0 {
		return nil, errors.New("the zip has no " + mainFile)
	}
	top := slices.MinFunc(tops, func(a, b string) int { return len(a) - len(b) })
	if at := slices.IndexFunc(tops, func(other string) bool { return !strings.HasPrefix(other, top) }); at >= 0 {
		return nil, fmt.Errorf("the zip holds several skills, such as %s and %s; add one at a time", top, tops[at])
	}
	entries = slices.DeleteFunc(entries, func(entry *zip.File) bool { return !strings.HasPrefix(entry.Name, top) })
	if len(entries) > mostFiles {
		return nil, errTooMany
	}
	room := uint64(MostBytes)
	for _, entry := range entries {
		// The reader fails an entry that is longer than it says.
		if entry.UncompressedSize64 > room {
			return nil, errTooBig
		}
		room -= entry.UncompressedSize64
		entry.Name = strings.TrimPrefix(entry.Name, top)
	}
	return entries, nil
}

func readEntry(entry *zip.File) ([]byte, error) {
	if entry.Flags&1 != 0 {
		return nil, errors.New("it has a password")
	}
	content, err := entry.Open()
	if err != nil {
		return nil, err
	}
	defer content.Close()
	return io.ReadAll(content)
}

func (f uploadedFile) write(root *os.Root) error {
	if err := root.MkdirAll(path.Dir(f.name), 0o755); err != nil {
		return err
	}
	if f.kind == fs.ModeSymlink {
		return root.Symlink(string(f.content), f.name)
	}
	file, err := root.OpenFile(f.name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(f.content)
	return errors.Join(err, file.Sync(), file.Close())
}
