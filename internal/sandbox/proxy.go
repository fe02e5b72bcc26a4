package sandbox

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
)

// proxy is one command's way out. The password keeps out its neighbours, which had no approval.
type proxy struct {
	server   *http.Server
	port     int
	password string
	group    *group
	guard    http.Handler
}

var quiet = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)

func (g *group) openProxy(ctx context.Context, guard http.Handler) (*proxy, error) {
	var listener net.Listener
	var err error
	if n := g.network(); n != nil {
		listener, err = n.listen()
	} else {
		listener, err = new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, err
	}
	p := &proxy{port: listener.Addr().(*net.TCPAddr).Port, password: rand.Text(), group: g, guard: guard}
	p.server = &http.Server{
		Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: quiet,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

func (p *proxy) url() *url.URL {
	return &url.URL{Scheme: "http", User: url.UserPassword("sandbox", p.password), Host: fmt.Sprint("127.0.0.1:", p.port)}
}

func (p *proxy) env() []string {
	at := p.url().String()
	return []string{"http_proxy=" + at, "https_proxy=" + at, "HTTP_PROXY=" + at, "HTTPS_PROXY=" + at, "NODE_USE_ENV_PROXY=1"}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte("sandbox:"+p.password))
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="sandbox"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	r.Header.Del("Proxy-Authorization")
	// The chat's own servers stay within reach of programs that send everything to their proxy.
	if own := p.group.server(r.URL); own != nil {
		own.ServeHTTP(w, r)
	} else {
		p.guard.ServeHTTP(w, r)
	}
}

// IsLocal reports whether a host's name means, to a command, its own chat's ports.
func IsLocal(host string) bool {
	ip := net.ParseIP(host)
	return strings.EqualFold(host, "localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// Server returns what answers a proxy request for a URL, if that is one of a chat's own servers, or else nil.
func (s *Sandbox) Server(id chat.ID, u *url.URL) http.Handler { return s.group(id).server(u) }

func (g *group) server(u *url.URL) http.Handler {
	if !IsLocal(u.Hostname()) {
		return nil
	}
	port, _ := strconv.Atoi(cmp.Or(u.Port(), "80"))
	if _, ours := g.find(port); !ours {
		return nil
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { g.forward(w, r, port) })
}

func (g *group) forward(w http.ResponseWriter, r *http.Request, port int) {
	if r.Method != http.MethodConnect {
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return g.dial(ctx, port) }
		transport := &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true}
		(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorLog: quiet}).ServeHTTP(w, r)
		return
	}
	server, err := g.dial(r.Context(), port)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer server.Close()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, buffered)
		server.Close()
	}()
	_, _ = io.Copy(client, server)
}
