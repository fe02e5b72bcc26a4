package netguard

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"

	"golang.org/x/net/proxy"
)

// publicName has a dot and ends in letters, unlike "intranet" or a number such as 0x7f.1.
var (
	publicName = regexp.MustCompile(`\.([a-z]{2,}|xn--[a-z0-9-]+)$`)
	localName  = regexp.MustCompile(`\.(localhost|local|localdomain|internal|lan|home|arpa)$`)
)

// proxyFor returns the operator's proxy for a destination, having checked the destination, or nil to go direct.
func (g *Guard) proxyFor(ctx context.Context, scheme string, to destination) (*url.URL, error) {
	via, err := g.upstream(&url.URL{Scheme: scheme, Host: to.String()})
	if via == nil || err != nil {
		return nil, err
	}
	_, err = g.resolve(ctx, to)
	// Where only the proxy can resolve outside names, the name is all there is to check.
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved {
		if g.allowed[to] || publicName.MatchString(to.host) && !localName.MatchString(to.host) {
			return via, nil
		}
		return nil, refusal(to)
	}
	return via, err
}

type viaKey struct{}

// RoundTrip sends a request directly, checked as it dials, or by the operator's proxy, checked beforehand.
func (g *Guard) RoundTrip(r *http.Request) (*http.Response, error) {
	via, err := g.route(r)
	switch {
	case err != nil:
		if r.Body != nil {
			r.Body.Close()
		}
		return nil, err
	case via == nil:
		return g.direct.RoundTrip(r)
	case r.URL.Scheme == "http":
		// An HTTP proxy goes where the Host header says, so that must be what was checked.
		r = r.Clone(r.Context())
		r.Host = r.URL.Host
	}
	return g.proxied.RoundTrip(r.WithContext(context.WithValue(r.Context(), viaKey{}, via)))
}

func (g *Guard) route(r *http.Request) (*url.URL, error) {
	if r.URL.Scheme != "http" && r.URL.Scheme != "https" {
		return nil, fmt.Errorf("only http and https addresses can be opened, not %q", r.URL.Scheme)
	}
	to, err := parseDestination(HostPort(r.URL))
	if err != nil {
		return nil, err
	}
	return g.proxyFor(r.Context(), r.URL.Scheme, to)
}

// HostPort returns the address that an HTTP or HTTPS URL is reached at.
func HostPort(u *url.URL) string {
	standard := "80"
	if u.Scheme == "https" {
		standard = "443"
	}
	return net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), standard))
}

// tunnel connects to an address through an HTTP or SOCKS5 proxy.
func tunnel(ctx context.Context, via *url.URL, address string) (net.Conn, error) {
	var dialer proxy.ContextDialer = &net.Dialer{}
	switch via.Scheme {
	case "http":
	case "https":
		dialer = &tls.Dialer{}
	default:
		socks, err := proxy.FromURL(via, proxy.Direct)
		if err != nil {
			return nil, err
		}
		return socks.(proxy.ContextDialer).DialContext(ctx, "tcp", address)
	}
	conn, err := dialer.DialContext(ctx, "tcp", HostPort(via))
	if err != nil {
		return nil, err
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	reader, err := connect(conn, via.User, address)
	if !stop() {
		err = ctx.Err()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return bufferedConn{conn, reader}, nil
}

func connect(conn net.Conn, user *url.Userinfo, address string) (*bufio.Reader, error) {
	request := &http.Request{Method: http.MethodConnect, URL: &url.URL{Opaque: address}, Host: address, Header: http.Header{}}
	if user != nil {
		password, _ := user.Password()
		request.Header.Set("Proxy-Authorization", "Basic "+base64.StdEncoding.EncodeToString([]byte(user.Username()+":"+password)))
	}
	if err := request.Write(conn); err != nil {
		return nil, err
	}
	reader := bufio.NewReader(conn)
	response, err := http.ReadResponse(reader, request) //nolint:bodyclose // The body is the tunnel.
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("the proxy did not connect to %s: %s", address, response.Status)
	}
	return reader, nil
}

// bufferedConn keeps the bytes that arrived along with the proxy's answer.
type bufferedConn struct {
	net.Conn
	reader *bufio.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.reader.Read(p) }

func (c bufferedConn) CloseWrite() error { return closeWrite(c.Conn) }
