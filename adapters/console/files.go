package console

import (
	"cmp"
	"io/fs"
	"mime"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"remora/adapters"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/locales"
)

// passiveTypes are all that a browser is allowed to show. HTML, SVG and PDF can
// run scripts, so like everything else they are only downloaded.
var passiveTypes = map[string]string{
	".png": "image/png", ".jpg": "image/jpeg", ".jpeg": "image/jpeg", ".gif": "image/gif",
	".webp": "image/webp", ".avif": "image/avif", ".bmp": "image/bmp",
	".mp4": "video/mp4", ".m4v": "video/mp4", ".mov": "video/mp4", ".webm": "video/webm", ".mkv": "video/x-matroska",
	".mp3": "audio/mpeg", ".m4a": "audio/mp4", ".aac": "audio/aac", ".wav": "audio/wav", ".flac": "audio/flac",
	".ogg": "audio/ogg", ".oga": "audio/ogg", ".opus": "audio/ogg",
}

var errGone = refusal{http.StatusNotFound, locales.New("console.error.gone")}

func mediaType(name string) string { return passiveTypes[strings.ToLower(path.Ext(name))] }

func kindOf(name string) chat.Kind { return adapters.KindOf(mediaType(name)) }

// serveContent sends, and closes, a file that the console did not write.
func serveContent(w http.ResponseWriter, r *http.Request, name string, file *os.File) {
	defer file.Close()
	disposition := "inline"
	if mediaType(name) == "" {
		disposition = "attachment"
	}
	header := w.Header()
	header.Set("Content-Type", cmp.Or(mediaType(name), "application/octet-stream"))
	header.Set("Content-Disposition", mime.FormatMediaType(disposition, map[string]string{"filename": path.Base(name)}))
	header.Set("Content-Security-Policy", "sandbox allow-same-origin allow-downloads; default-src 'none'; img-src 'self'; media-src 'self'; frame-ancestors 'none'")
	http.ServeContent(w, r, "", time.Time{}, file)
}

func (c *Console) serveStored(w http.ResponseWriter, r *http.Request) {
	file, err := c.files.open(r.PathValue("id"))
	if err != nil {
		c.Reply(w, r, nil, errGone)
		return
	}
	w.Header().Set("Cache-Control", "private, max-age=86400, immutable")
	serveContent(w, r, r.PathValue("name"), file)
}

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
