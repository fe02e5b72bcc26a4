package console

import (
	"cmp"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const (
	policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' blob:; media-src 'self'; " +
		"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
	cookieLife = 365 * 24 * time.Hour
)

// server guards the console's routes, and writes their answers.
type server struct {
	mux    *http.ServeMux
	token  string
	public *url.URL // empty if the bot has no public address
	store  *store.Store
	log    *slog.Logger
}

// Handle adds a route that only the token's holder reaches, by cookie or as a Bearer.
// A GET must change nothing.
func (s *server) Handle(pattern string, handler http.Handler) {
	s.handleOpen(pattern, func(w http.ResponseWriter, r *http.Request) {
		if s.signedIn(r) {
			handler.ServeHTTP(w, r)
			return
		}
		w.Header().Set("WWW-Authenticate", "Bearer")
		s.Refuse(w, r, http.StatusUnauthorized, locales.New("console.error.token"))
	})
}

// handleOpen adds a route that needs no token.
func (s *server) handleOpen(pattern string, handler http.HandlerFunc) {
	s.mux.HandleFunc(pattern, func(w http.ResponseWriter, r *http.Request) {
		header := w.Header()
		header.Set("Content-Security-Policy", policy)
		header.Set("X-Content-Type-Options", "nosniff")
		header.Set("Cross-Origin-Resource-Policy", "same-origin")
		header.Set("Referrer-Policy", "same-origin")
		header.Set("Cache-Control", "no-store")
		switch {
		case !s.knownHost(r.Host):
			s.Refuse(w, r, http.StatusForbidden, locales.New("console.error.host").With("Host", r.Host))
		case !s.ownOrigin(r):
			s.Refuse(w, r, http.StatusForbidden, locales.New("console.error.origin"))
		default:
			handler(w, r)
		}
	})
}

// knownHost refuses a name that someone else's DNS may have pointed here. Any
// port will do, since tunnels and containers change it.
func (s *server) knownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return net.ParseIP(name) != nil || strings.EqualFold(name, "localhost") ||
		name != "" && strings.EqualFold(name, s.public.Hostname())
}

// ownOrigin relies on browsers naming the origin of every request that may change something.
func (s *server) ownOrigin(r *http.Request) bool {
	origin := r.Header.Get("Origin")
	return origin == "" || origin == "http://"+r.Host || origin == "https://"+r.Host ||
		strings.EqualFold(origin, s.public.Scheme+"://"+s.public.Host)
}

func (s *server) isToken(given string) bool {
	return given != "" && subtle.ConstantTimeCompare([]byte(given), []byte(s.token)) == 1
}

func (s *server) signedIn(r *http.Request) bool {
	if scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return s.isToken(token)
	}
	want := s.cookie()
	got, err := r.Cookie(want.Name)
	return err == nil && subtle.ConstantTimeCompare([]byte(got.Value), []byte(want.Value)) == 1
}

// cookie has a name of its own for each token, since two bots on one host share their cookies.
func (s *server) cookie() *http.Cookie {
	sum := sha256.Sum256([]byte("cookie " + s.token))
	return &http.Cookie{
		Name: fmt.Sprintf("remora_%x", sum[:4]), Value: fmt.Sprintf("%x", sum[4:]),
		Path: "/", MaxAge: int(cookieLife.Seconds()), HttpOnly: true, SameSite: http.SameSiteStrictMode,
	}
}

// signIn trades the token in the address for a cookie, and takes it out of the address bar.
func (s *server) signIn(w http.ResponseWriter, r *http.Request) {
	next := "./#wrong-token"
	if s.isToken(strings.TrimSpace(r.FormValue("token"))) {
		cookie := s.cookie()
		cookie.Secure = s.public.Scheme == "https" && strings.EqualFold(r.Host, s.public.Host) || r.Header.Get("X-Forwarded-Proto") == "https"
		http.SetCookie(w, cookie)
		next = "./"
	}
	// http.Redirect would make it absolute, and lose a proxy's path.
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
}

// refusal is an error of the caller's making.
type refusal struct {
	status int
	locales.Text
}

// api serves a function's result as JSON.
func api[T any](s *server, answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := answer(r)
		s.Reply(w, r, result, err)
	}
}

// Reply answers with a value as JSON or, if there is an error, with that.
func (s *server) Reply(w http.ResponseWriter, r *http.Request, value any, err error) {
	if err == nil {
		writeJSON(w, http.StatusOK, value)
		return
	}
	problem, expected := errors.AsType[refusal](err)
	if !expected {
		problem = refusal{http.StatusInternalServerError, locales.New("inbox.failed").Nest("Reason", locales.Explain(err))}
		if r.Context().Err() == nil {
			s.log.Error("a console request failed", "route", r.Pattern, "error", err)
		}
	}
	s.Refuse(w, r, problem.status, problem.Text)
}

// Refuse answers with a sentence that the page shows.
func (s *server) Refuse(w http.ResponseWriter, r *http.Request, status int, why locales.Text) {
	writeJSON(w, status, map[string]string{"error": why.Plain(s.Language(r))})
}

func writeJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// Language is the one to answer a request in: the chat's, or else the browser's.
func (s *server) Language(r *http.Request) string {
	var chosen string
	// If the store cannot be read, the browser's language is used.
	_ = s.store.Read(r.Context(), home.InitialID(), func(tx *store.Tx) { chosen = chatLanguage(tx) })
	return cmp.Or(chosen, locales.Match(r.Header.Get("Accept-Language")))
}

// chatLanguage is empty until the chat has one.
func chatLanguage(tx *store.Tx) string {
	if language := store.Settings.Get(tx).Language; language != "" {
		return locales.Match(language)
	}
	return ""
}

func (s *server) user(r *http.Request) chat.User {
	language := s.Language(r)
	return chat.User{ID: Owner, Name: locales.New("console.owner").Plain(language), Language: language}
}
