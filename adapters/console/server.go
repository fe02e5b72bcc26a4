package console

import (
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strings"
	"time"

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
	mux              *http.ServeMux
	token, publicURL string
	store            *store.Store
	log              *slog.Logger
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

func (s *server) public() *url.URL {
	if address, err := url.Parse(s.publicURL); err == nil {
		return address
	}
	return &url.URL{}
}

// knownHost refuses a name that someone else's DNS may have pointed here. Any
// port will do, since tunnels and containers change it.
func (s *server) knownHost(host string) bool {
	name := (&url.URL{Host: host}).Hostname()
	return net.ParseIP(name) != nil || strings.EqualFold(name, "localhost") ||
		name != "" && strings.EqualFold(name, s.public().Hostname())
}

// ownOrigin relies on browsers naming the origin of every request that may change something.
func (s *server) ownOrigin(r *http.Request) bool {
	origin, public := r.Header.Get("Origin"), s.public()
	return origin == "" || origin == "http://"+r.Host || origin == "https://"+r.Host ||
		strings.EqualFold(origin, public.Scheme+"://"+public.Host)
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
		cookie, public := s.cookie(), s.public()
		cookie.Secure = public.Scheme == "https" && strings.EqualFold(r.Host, public.Host) || r.Header.Get("X-Forwarded-Proto") == "https"
		http.SetCookie(w, cookie)
		next = "./"
	}
	// http.Redirect would make it absolute, and lose a proxy's path.
	w.Header().Set("Location", next)
	w.WriteHeader(http.StatusSeeOther)
}
