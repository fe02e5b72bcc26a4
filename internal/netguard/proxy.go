package netguard

import (
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httputil"
	"time"

	"remora/locales"
)

// Proxy returns an HTTP and CONNECT proxy for child processes. It answers 403 for a refused
// destination. It asks for no password, so serve it only where those processes alone can reach it.
func (g *Guard) Proxy() http.Handler {
	forward := &httputil.ReverseProxy{
		// The query goes on as it came, even if Go would not parse it.
		Rewrite:       func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		Transport:     g,
		FlushInterval: -1,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { fail(w, err) },
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect:
			g.serveTunnel(w, r)
		case r.URL.IsAbs():
			forward.ServeHTTP(w, r)
		default:
			http.Error(w, "this is a proxy: ask for a whole URL", http.StatusBadRequest)
		}
	})
}

func fail(w http.ResponseWriter, err error) {
	status := http.StatusBadGateway
	if errors.Is(err, ErrRefused) {
		status = http.StatusForbidden
	}
	http.Error(w, locales.Explain(err).Error(), status)
}

func (g *Guard) serveTunnel(w http.ResponseWriter, r *http.Request) {
	far, err := g.DialContext(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		fail(w, err)
		return
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		fail(w, err)
		return
	}
	defer near.Close()
	if _, err := io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	go func() {
		// Either way the sending is over; the answer gets a while to finish.
		_, _ = io.Copy(far, buffered)
		_ = closeWrite(far)
		_ = far.SetReadDeadline(time.Now().Add(time.Minute))
	}()
	_, _ = io.Copy(near, far)
}

func closeWrite(conn net.Conn) error {
	if half, ok := conn.(interface{ CloseWrite() error }); ok {
		return half.CloseWrite()
	}
	return conn.Close()
}
