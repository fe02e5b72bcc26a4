package console

import (
	"cmp"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
)

const mostListed = 1000

// filesView serves the Files tab: the console's own workspace, to read only.
type filesView struct {
	*server
	workspace *workspace.Workspace
}

type listing struct {
	Path    string       `json:"path"`
	Entries []listedFile `json:"entries"`
	// Cut is set when the folder holds more.
	Cut bool `json:"cut,omitempty"`
}

type listedFile struct {
	fileView
	Path     string    `json:"path"`
	Folder   bool      `json:"folder,omitempty"`
	Modified time.Time `json:"modified"`
}

// list lists a folder, subfolders first.
func (v filesView) list(r *http.Request) (listing, error) {
	folder, err := v.workspace.Resolve(r.FormValue("path"))
	if err != nil {
		return listing{}, errGone
	}
	root, err := v.workspace.Root()
	if err != nil {
		return listing{}, err
	}
	defer root.Close()
	// Without the flag, opening a pipe would hang.
	dir, err := root.OpenFile(folder, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return listing{}, errGone
	}
	defer dir.Close()
	entries, err := dir.ReadDir(-1)
	slices.SortFunc(entries, func(a, b fs.DirEntry) int {
		return cmp.Or(cmp.Compare(b.Type()&fs.ModeDir, a.Type()&fs.ModeDir), strings.Compare(strings.ToLower(a.Name()), strings.ToLower(b.Name())))
	})
	list := listing{Path: folder, Entries: []listedFile{}, Cut: len(entries) > mostListed}
	for _, e := range entries[:min(len(entries), mostListed)] {
		name := path.Join(folder, e.Name())
		// This leaves out the links that lead outside.
		info, err := root.Stat(name)
		if err != nil || !info.IsDir() && !info.Mode().IsRegular() {
			continue
		}
		address := url.URL{Path: "console/workspace/" + name}
		list.Entries = append(list.Entries, listedFile{
			fileView: fileView{Name: chat.Reveal(e.Name()), Kind: kindOf(name), Size: info.Size(), URL: address.EscapedPath()},
			Path:     name, Folder: info.IsDir(), Modified: info.ModTime(),
		})
	}
	return list, err
}

func (v filesView) serve(w http.ResponseWriter, r *http.Request) {
	file, err := v.workspace.Open(r.PathValue("path"))
	if err != nil {
		v.Reply(w, r, nil, errGone)
		return
	}
	serveContent(w, r, r.PathValue("path"), file)
}
