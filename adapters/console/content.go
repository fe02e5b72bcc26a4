package console

import (
	"cmp"
	"mime"
	"net/http"
	"os"
	"path"
	"strings"
	"time"

	"remora/internal/chat"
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

func kindOf(name string) chat.Kind {
	switch family, _, _ := strings.Cut(mediaType(name), "/"); family {
	case "image":
		return chat.Photo
	case "video":
		return chat.Video
	case "audio":
		return chat.Audio
	}
	return chat.Document
}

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
