package netguard

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
)

// hosts resolves names without a network.
type hosts map[string]string

func (h hosts) LookupNetIP(_ context.Context, _, host string) (ips []netip.Addr, err error) {
	for ip := range strings.FieldsSeq(h[host]) {
		ips = append(ips, netip.MustParseAddr(ip))
	}
	if ips == nil {
		err = &net.DNSError{Name: host, Err: "no such host", IsNotFound: true}
	}
	return ips, err
}

func guard(t *testing.T, proxy, noProxy string, allow ...string) *Guard {
	t.Helper()
	for _, name := range []string{"HTTP_PROXY", "http_proxy", "https_proxy", "no_proxy"} {
		t.Setenv(name, "")
	}
	t.Setenv("HTTPS_PROXY", proxy)
	t.Setenv("NO_PROXY", noProxy)
	g, err := New(allow)
	if err != nil {
		t.Fatal(err)
	}
	g.Resolver = hosts{"app.test": "127.0.0.1", "inner.test": "127.0.0.1"}
	return g
}

type site struct {
	*httptest.Server
	port string
	hits atomic.Int32
}

func serve(t *testing.T, handler http.Handler) *site {
	s := &site{}
	s.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s.hits.Add(1)
		handler.ServeHTTP(w, r)
	}))
	t.Cleanup(s.Close)
	_, s.port, _ = net.SplitHostPort(s.Listener.Addr().String())
	return s
}

var hello = http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") })

func get(client *http.Client, address string) (string, error) {
	response, err := client.Get(address)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return fmt.Sprint(response.StatusCode, " ", string(body)), err
}

func wantHello(t *testing.T, client *http.Client, address string) {
	t.Helper()
	if got, err := get(client, address); got != "200 hello" {
		t.Errorf("%s gave %q, %v", address, got, err)
	}
}

func dialling(g *Guard) *http.Client {
	return &http.Client{Transport: &http.Transport{DialContext: g.DialContext, DisableKeepAlives: true}}
}

func TestDecision(t *testing.T) {
	g := guard(t, "", "", "10.0.0.5:8080", " NAS.test.:443 ", "")
	for want, addresses := range map[bool]string{
		true: "93.184.216.34:80 [2606:4700::1]:8443 [::ffff:93.184.216.34]:80 [64:ff9b::5db8:d822]:80 10.0.0.5:8080",
		false: `127.0.0.1:80 0.0.0.0:80 10.0.0.5:8081 172.16.0.1:80 192.168.1.1:80 169.254.1.1:80 100.64.0.1:80 224.0.0.1:80
			[::1]:80 [::]:80 [fe80::1%eth0]:80 [fd00::1]:80 [::ffff:10.0.0.1]:80 [64:ff9b::a00:1]:80 [2002:a00:1::]:80`,
	} {
		for address := range strings.FieldsSeq(addresses) {
			at := netip.MustParseAddrPort(address)
			if got := g.permits(destination{"any.test", at.Port()}, at.Addr()); got != want {
				t.Errorf("%s permitted: %v", address, got)
			}
		}
	}
	if !g.permits(destination{"nas.test", 443}, netip.MustParseAddr("192.168.1.9")) {
		t.Error("a listed name was refused")
	}
	g.Resolver = hosts{"mixed.test": "93.184.216.34 10.0.0.1"}
	if _, err := g.resolve(t.Context(), destination{"mixed.test", 80}); !errors.Is(err, ErrRefused) {
		t.Errorf("a name with one private address gave %v", err)
	}
}

func TestBadAllowList(t *testing.T) {
	for _, entry := range []string{"nas", "nas:http", ":80", "http://nas:80", "*:80", "nas:70000"} {
		if _, err := New([]string{entry}); err == nil || !strings.Contains(err.Error(), entry) {
			t.Errorf("%q gave %v", entry, err)
		}
	}
}

func TestClientRefusesPrivateAddressesAndRedirects(t *testing.T) {
	private, open := serve(t, hello), serve(t, hello)
	redirect := serve(t, http.RedirectHandler(private.URL, http.StatusFound))
	g := guard(t, "", "", "app.test:"+open.port, "127.0.0.1:"+redirect.port)
	for _, client := range []*http.Client{g.Client(), dialling(g)} {
		wantHello(t, client, "http://app.test:"+open.port)
		for _, address := range []string{private.URL, "http://app.test:" + private.port, open.URL, redirect.URL} {
			if _, err := get(client, address); !errors.Is(err, ErrRefused) || !strings.Contains(err.Error(), "REMORA_NET_ALLOW") {
				t.Errorf("%s gave %v", address, err)
			}
		}
	}
	if private.hits.Load() != 0 || redirect.hits.Load() != 2 {
		t.Errorf("%d private requests, %d redirects", private.hits.Load(), redirect.hits.Load())
	}
}

func TestProxy(t *testing.T) {
	private, open, secure := serve(t, hello), serve(t, hello), httptest.NewTLSServer(hello)
	defer secure.Close()
	proxy := serve(t, guard(t, "", "", "127.0.0.1:"+open.port, secure.Listener.Addr().String()).Proxy())
	via, _ := url.Parse(proxy.URL)
	client := secure.Client()
	client.Transport.(*http.Transport).Proxy = http.ProxyURL(via)
	wantHello(t, client, open.URL)
	wantHello(t, client, secure.URL)
	if got, _ := get(client, private.URL); !strings.HasPrefix(got, "403 ") {
		t.Errorf("a private address gave %q", got)
	}
	if _, err := get(client, "https://127.0.0.1:"+private.port); err == nil || !strings.Contains(err.Error(), "Forbidden") {
		t.Errorf("a private tunnel gave %v", err)
	}
	if private.hits.Load() != 0 {
		t.Error("the private server was reached")
	}
}

func TestOperatorsProxy(t *testing.T) {
	private, open := serve(t, hello), serve(t, hello)
	relay := guard(t, "", "", "127.0.0.1:"+open.port, "127.0.0.1:"+private.port)
	relay.Resolver = hosts{"app.test": "127.0.0.1", "far.test": "127.0.0.1"}
	upstream := serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Proxy-Authorization") != "Basic YTpi" {
			t.Error("no password for the proxy")
		}
		relay.Proxy().ServeHTTP(w, r)
	}))
	g := guard(t, "http://a:b@127.0.0.1:"+upstream.port, "inner.test", "app.test:"+open.port, "inner.test:"+open.port)
	for _, client := range []*http.Client{g.Client(), dialling(g)} {
		upstream.hits.Store(0)
		for _, host := range []string{"app.test", "far.test", "inner.test"} {
			wantHello(t, client, "http://"+host+":"+open.port)
		}
		for _, address := range []string{"http://app.test:" + private.port, "http://intranet", "http://db.internal", upstream.URL} {
			if _, err := get(client, address); !errors.Is(err, ErrRefused) {
				t.Errorf("%s gave %v", address, err)
			}
		}
		if got := upstream.hits.Load(); got != 2 {
			t.Errorf("the proxy saw %d requests, want 2", got)
		}
	}
}

func TestSOCKS5(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	asked := make(chan string, 2)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			// The greeting, the destination, then the request itself.
			for i, answer := range []string{"\x05\x00", "\x05\x00\x00\x01\x00\x00\x00\x00\x00\x00", "HTTP/1.0 200 OK\r\n\r\nhello"} {
				buffer := make([]byte, 1024)
				n, _ := conn.Read(buffer)
				if i == 1 {
					asked <- string(buffer[:n])
				}
				fmt.Fprint(conn, answer)
			}
			conn.Close()
		}
	}()
	g := guard(t, "socks5://"+listener.Addr().String(), "")
	for _, client := range []*http.Client{g.Client(), dialling(g)} {
		wantHello(t, client, "http://far.test")
		if got := <-asked; !strings.Contains(got, "far.test") {
			t.Errorf("the proxy was asked for %q", got)
		}
	}
}
