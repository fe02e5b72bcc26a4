package sandbox

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"net/http/httputil"
	"strconv"
	"time"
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
	if guard == nil {
		return nil, errors.New("this sandbox has no way to the network")
	}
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

func (p *proxy) env() []string {
	url := fmt.Sprintf("http://sandbox:%s@127.0.0.1:%d", p.password, p.port)
	return []string{"http_proxy=" + url, "https_proxy=" + url, "HTTP_PROXY=" + url, "HTTPS_PROXY=" + url, "NODE_USE_ENV_PROXY=1"}
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	want := "Basic " + base64.StdEncoding.EncodeToString([]byte("sandbox:"+p.password))
	if subtle.ConstantTimeCompare([]byte(r.Header.Get("Proxy-Authorization")), []byte(want)) != 1 {
		w.Header().Set("Proxy-Authenticate", `Basic realm="sandbox"`)
		w.WriteHeader(http.StatusProxyAuthRequired)
		return
	}
	r.Header.Del("Proxy-Authorization")
	port, _ := strconv.Atoi(r.URL.Port())
	if IsLocal(r.URL.Hostname()) {
		if _, ours := p.group.find(port); ours {
			p.serveLocal(w, r, port)
			return
		}
	}
	p.guard.ServeHTTP(w, r)
}

// IsLocal reports whether a host's name means, to a command, its own chat's ports.
func IsLocal(host string) bool {
	ip := net.ParseIP(host)
	return host == "localhost" || ip.IsLoopback() || ip.IsUnspecified()
}

// serveLocal keeps the chat's own servers within reach of programs that send everything to their proxy.
func (p *proxy) serveLocal(w http.ResponseWriter, r *http.Request, port int) {
	if r.Method != http.MethodConnect {
		dial := func(ctx context.Context, _, _ string) (net.Conn, error) { return p.group.dial(ctx, port) }
		transport := &http.Transport{DialContext: dial, DisableKeepAlives: true, DisableCompression: true}
		(&httputil.ReverseProxy{Rewrite: func(*httputil.ProxyRequest) {}, Transport: transport, ErrorLog: quiet}).ServeHTTP(w, r)
		return
	}
	server, err := p.group.dial(r.Context(), port)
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
