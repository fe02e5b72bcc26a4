package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/ctxio"
	"remora/internal/disk"
)

// unfinished begins the name of a file that is being written. No key begins so.
const unfinished = "%-"

// folder is the local backend.
type folder string

func (f folder) path(id chat.ID, key string) string { return filepath.Join(string(f), string(id), key) }

func (f folder) put(ctx context.Context, id chat.ID, key string, content *io.SectionReader) error {
	if err := os.MkdirAll(f.path(id, ""), 0o700); err != nil {
		return err
	}
	return disk.WriteWhole(f.path(id, key), unfinished, func(file *os.File) error {
		_, err := io.CopyN(file, ctxio.Reader(ctx, content), content.Size())
		return err
	})
}

func (f folder) get(_ context.Context, id chat.ID, key string) (io.ReadCloser, error) {
	file, err := os.Open(f.path(id, key))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, ErrNotFound
	}
	return file, err
}

func (f folder) list(_ context.Context, id chat.ID, prefix string) (list []Artifact, _ error) {
	entries, err := os.ReadDir(f.path(id, ""))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, entry := range entries {
		switch info, gone := entry.Info(); {
		case gone != nil:
		case strings.HasPrefix(entry.Name(), unfinished):
			if time.Since(info.ModTime()) > 24*time.Hour {
				_ = os.Remove(f.path(id, entry.Name())) // a crash left it; the next listing tries again
			}
		case strings.HasPrefix(entry.Name(), prefix):
			list = append(list, Artifact{entry.Name(), info.Size(), info.ModTime()})
		}
	}
	return list, err
}

func (f folder) erase(_ context.Context, id chat.ID) error { return os.RemoveAll(f.path(id, "")) }
