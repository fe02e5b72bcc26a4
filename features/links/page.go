package links

import (
	_ "embed"
	"html/template"
	"net/http"
	"sync"

	"remora/internal/chat"
	"remora/locales"
)

//go:embed page.html
var pageSource string

var page = sync.OnceValue(func() *template.Template { return template.Must(template.New("").Parse(pageSource)) })

// show writes a page of one sentence, with a form if files are wanted.
func show(w http.ResponseWriter, status int, language string, sentence locales.Text, wanted []chat.Attachment) {
	nonce := newToken()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", "default-src 'none'; connect-src 'self'; form-action 'self'; frame-ancestors 'none'; "+
		"script-src 'nonce-"+nonce+"'; style-src 'unsafe-inline'")
	w.WriteHeader(status)
	_ = page().Execute(w, struct {
		Language, Nonce, Sentence, Send, Failed string
		Wanted                                  []chat.Attachment
	}{
		locales.Match(language), nonce, sentence.Plain(language),
		locales.New("links.send").Plain(language), locales.New("links.failed").Plain(language), wanted,
	})
}

func gone(w http.ResponseWriter, r *http.Request) {
	show(w, http.StatusNotFound, r.Header.Get("Accept-Language"), locales.New("links.gone"), nil)
}
