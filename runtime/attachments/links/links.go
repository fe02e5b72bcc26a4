// Package links carries files that are too big for a platform: in through a
// one-time upload page, and out through a download link. A link's token is its only key.
package links

import (
	"log/slog"
	"net/http"
	"regexp"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/store"
)

// life is how long a link works. The sentences about links say the same.
const life = 24 * time.Hour

// Links is safe for concurrent use once its fields are set.
type Links struct {
	// URL is where people reach the routes, without a trailing slash.
	URL string
	// Dir holds the files on offer.
	Dir string
	// Largest is the most bytes of one upload.
	Largest    int64
	Store      *store.Store
	Workspaces *workspace.Set
	Inbox      chat.Inbox
	Log        *slog.Logger

	uploading sync.Map // of tokens
}

// Route adds the links' routes.
func (l *Links) Route(mux *http.ServeMux) {
	for pattern, handle := range map[string]http.HandlerFunc{
		"GET /upload/{chat}/{token}": l.showForm, "POST /upload/{chat}/{token}": l.takeUpload, "GET /download/{token}/{name}": l.serveFile,
	} {
		mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Cache-Control", "no-store")
			w.Header().Set("Referrer-Policy", "no-referrer")
			w.Header().Set("X-Content-Type-Options", "nosniff")
			w.Header().Set("X-Robots-Tag", "noindex")
			handle(w, r)
		})
	}
}

var (
	tokenShape = regexp.MustCompile(`^[a-z2-7]{32}$`)
	chatShape  = regexp.MustCompile(`^[\w-]{1,100}$`)
)

func newToken() string { return chat.NewToken() + chat.NewToken() }
