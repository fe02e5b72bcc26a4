package artifacts

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remora/internal/workspace"
)

// origin says where an artifact came from, so that file rules can be held to it whatever it is called.
type origin struct {
	// Paths are the source's name and where that led. A text has none.
	Paths []string `json:"paths,omitempty"`
	// Marks are of the rules under which it was saved.
	Marks string `json:"marks,omitempty"`
	// Size and Digest tie the record to one content.
	Size   int64  `json:"size"`
	Digest string `json:"digest"`
}

var errHidden = errors.New("this chat's profile hides some files, and no artifact of this name is known to come from a file that it allows")

// originFile is on this disk even for an artifact in a bucket, so that a listing needs no request for each.
func originFile(ws *workspace.Workspace, name string) (string, error) {
	dir, err := ws.Private("artifacts")
	return filepath.Join(dir, fmt.Sprintf("%x.json", sha256.Sum256([]byte(name)))), err
}

func (o origin) save(ws *workspace.Workspace, name string) error {
	file, err := originFile(ws, name)
	if err != nil {
		return err
	}
	content, _ := json.Marshal(o) // plain data
	return workspace.Explain(os.WriteFile(file, content, 0o600), "")
}

// visible returns an artifact's origin, and whether the rules let it be seen. With no
// record it may be a copy of anything, so rules that hide any file hide it too.
func visible(ws *workspace.Workspace, name string) (o origin, ok bool) {
	if !ws.Hides() {
		return o, true
	}
	file, _ := originFile(ws, name)
	if content, _ := os.ReadFile(file); json.Unmarshal(content, &o) != nil || ws.Denies(name) {
		return o, false
	}
	if len(o.Paths) == 0 {
		return o, ws.Trusts(o.Marks)
	}
	return o, !slices.ContainsFunc(o.Paths, func(path string) bool { return !ws.MayRead(path) })
}
