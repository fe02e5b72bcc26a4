package workspace

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"
)

// receivedDir holds a note for each received file that may expire.
const receivedDir = "received"

// receivedFile is a file as it arrived. Only one that still matches its note expires, so
// an edited, moved or replaced file stays, as does any other in the same folder.
type receivedFile struct {
	Path     string    `json:"path"`
	Size     int64     `json:"size"`
	Modified time.Time `json:"modified"`
	Received time.Time `json:"received"`
}

func (s receivedFile) matches(root *os.Root) bool {
	info, err := root.Lstat(s.Path)
	return err == nil && info.Mode().IsRegular() && info.Size() == s.Size && info.ModTime().Equal(s.Modified)
}

// readReceived gives a note that matches nothing if the file is missing or torn.
func readReceived(name string) (s receivedFile) {
	raw, _ := os.ReadFile(name)
	if json.Unmarshal(raw, &s) != nil {
		return receivedFile{}
	}
	return s
}

// Receive is Adopt for a file that a person sent. It does not wait for a running call, and belongs to no run.
func (w *Workspace) Receive(ctx context.Context, source, path string) (string, error) {
	saved, isNew, err := w.adopt(ctx, source, path, w.History().placeArrival)
	if err != nil || w.limits.AttachmentLife == 0 {
		return saved, err
	}
	unlock, err := w.locks.lockNames(ctx)
	if err != nil {
		return saved, Explain(err, "")
	}
	defer unlock()
	return saved, w.dirs.noteReceived(saved, isNew)
}

// noteReceived starts the time after which a received file expires.
func (d *folders) noteReceived(path string, isNew bool) error {
	dir, err := d.makePrivate(receivedDir)
	if err != nil {
		return err
	}
	root, err := d.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	name := filepath.Join(dir, fmt.Sprintf("%.16x", sha256.Sum256([]byte(path))))
	info, err := root.Lstat(path)
	// A file with the same bytes that was already there may be a tool's.
	if err != nil || !isNew && !readReceived(name).matches(root) {
		return Explain(err, path)
	}
	raw, err := json.Marshal(receivedFile{path, info.Size(), info.ModTime(), time.Now()})
	return Explain(errors.Join(err, os.WriteFile(name, raw, 0o600)), "")
}

// expireReceived removes the received files whose time has come, and reports whether others wait for theirs.
func (c Cleaner) expireReceived(ctx context.Context) (waiting bool, err error) {
	dir := filepath.Join(c.dirs.private, receivedDir)
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || c.limits.AttachmentLife == 0 {
		return false, nil
	}
	_, err = c.history.record(ctx, "", nil, func() error {
		unlock, err := c.locks.lockNames(ctx)
		if err != nil {
			return err
		}
		defer unlock()
		root, err := c.dirs.openRoot()
		if err != nil {
			return err
		}
		defer root.Close()
		entries, err := os.ReadDir(dir)
		for _, e := range entries {
			name := filepath.Join(dir, e.Name())
			switch s := readReceived(name); {
			case time.Since(s.Received) < c.limits.AttachmentLife:
				waiting = true
			case s.matches(root):
				err = errors.Join(err, root.Remove(s.Path), os.Remove(name))
			default:
				err = errors.Join(err, os.Remove(name))
			}
		}
		return err
	})
	return waiting, err
}
