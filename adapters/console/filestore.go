package console

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/disk"
	"remora/internal/workspace"
)

// fileStore keeps the files of the console's messages under random names, where no tool reaches them.
type fileStore struct{ workspace *workspace.Workspace }

func (s fileStore) dir() (string, error) { return s.workspace.Private("console") }

// put returns once the content is on disk.
func (s fileStore) put(name string, content io.Reader) (storedFile, error) {
	name = filepath.Base(strings.ToValidUTF8(name, "\uFFFD"))
	if strings.Trim(name, "./ ") == "" {
		name = "file"
	}
	file := storedFile{ID: chat.NewToken(), Name: name}
	dir, err := s.dir()
	if err != nil {
		return file, err
	}
	out, err := os.OpenFile(filepath.Join(dir, file.ID), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return file, err
	}
	file.Size, err = s.workspace.Copy(out, io.LimitReader(content, largestFile+1))
	if file.Size > largestFile {
		err = chat.ErrTooBig
	}
	if err = errors.Join(err, out.Sync(), out.Close(), disk.SyncFolder(dir)); err != nil {
		s.remove(file)
	}
	return file, err
}

// copy keeps a file that is being sent, since delivery removes the original.
func (s fileStore) copy(file chat.File) (storedFile, error) {
	in, err := os.Open(file.Path)
	if err != nil {
		return storedFile{}, err
	}
	defer in.Close()
	kept, err := s.put(file.Name, in)
	kept.Width, kept.Height = file.Width, file.Height
	if err == nil && file.Thumbnail != "" {
		// A player does without its poster.
		if poster, err := s.copy(chat.File{Path: file.Thumbnail}); err == nil {
			kept.Thumbnail = poster.ID
		}
	}
	return kept, err
}

func (s fileStore) open(id string) (*os.File, error) {
	dir, err := s.dir()
	if err != nil {
		return nil, err
	}
	return os.OpenInRoot(dir, id)
}

func (s fileStore) remove(files ...storedFile) {
	for _, file := range files {
		for _, id := range []string{file.ID, file.Thumbnail} {
			if dir, err := s.dir(); err == nil && id != "" {
				_ = os.Remove(filepath.Join(dir, id))
			}
		}
	}
}

// sweep removes the files that no message owns. It spares new ones, whose message may not be saved yet.
func (s fileStore) sweep(owned map[string]bool) {
	dir, _ := s.dir()
	entries, _ := os.ReadDir(dir)
	for _, file := range entries {
		if owned[file.Name()] {
			continue
		}
		if info, err := file.Info(); err == nil && time.Since(info.ModTime()) > time.Hour {
			s.remove(storedFile{ID: file.Name()})
		}
	}
}
