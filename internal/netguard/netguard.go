// Package netguard keeps connections to destinations that a model or a user
// chose away from private, loopback and link-local addresses.
package netguard

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strconv"
	"strings"
	"time"

	"code.dny.dev/ssrf"
	"golang.org/x/net/http/httpproxy"

	"remora/locales"
)

const dialTimeout = 30 * time.Second

// ErrRefused matches, by errors.Is, the error for a destination that is not allowed.
var ErrRefused = locales.New("netguard.refused")

// Resolver looks up a host's addresses. *net.Resolver is one.
type Resolver interface {
	LookupNetIP(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// Guard dials public addresses and the listed exceptions. It is safe for concurrent use.
type Guard struct {
	// Resolver may be replaced before first use.
	Resolver Resolver

	allowed         map[destination]bool
	public          *ssrf.Guardian
	upstream        func(*url.URL) (*url.URL, error)
	direct, proxied *http.Transport
}

// destination is a host and port in the one spelling by which they are compared.
type destination struct {
	host string
	port uint16
}

func parseDestination(address string) (destination, error) {
	host, portText, err := net.SplitHostPort(address)
	port, portErr := strconv.ParseUint(portText, 10, 16)
	if err != nil || portErr != nil || host == "" || port == 0 || strings.ContainsAny(host, "/*@ \r\n") {
		return destination{}, fmt.Errorf("%q is not a host and port, such as example.com:8080", address)
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	return destination{strings.ToLower(strings.TrimSuffix(host, ".")), uint16(port)}, nil
}

func (d destination) String() string { return net.JoinHostPort(d.host, strconv.Itoa(int(d.port))) }

// Settings are the operator's exceptions.
type Settings struct {
	Allow []string `env:"REMORA_NET_ALLOW" group:"Sandbox" help:"Private host:port pairs that web tools, feeds and commands may reach."`
}

// New returns a guard that also allows the given "host:port" pairs. It reads the proxy variables now.
func New(allow []string) (*Guard, error) {
	g := &Guard{Resolver: net.DefaultResolver, allowed: map[destination]bool{}, public: ssrf.New()}
	for _, entry := range allow {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		to, err := parseDestination(entry)
		if err != nil {
			return nil, fmt.Errorf("REMORA_NET_ALLOW: %w", err)
		}
		g.allowed[to] = true
	}
	proxies := httpproxy.FromEnvironment()
	proxies.HTTPProxy = cmp.Or(proxies.HTTPProxy, proxies.HTTPSProxy)
	g.upstream = proxies.ProxyFunc()
	g.direct = &http.Transport{
		ForceAttemptHTTP2:   true,
		MaxIdleConns:        32,
		IdleConnTimeout:     time.Minute,
		TLSHandshakeTimeout: dialTimeout,
	}
	g.proxied = g.direct.Clone()
	g.direct.DialContext = g.dialDirect
	g.proxied.DialContext = (&net.Dialer{Timeout: dialTimeout}).DialContext
	g.proxied.Proxy = func(r *http.Request) (*url.URL, error) { return r.Context().Value(viaKey{}).(*url.URL), nil }
	return g, nil
}

// Client returns a client whose every request is checked, redirects included.
// Callers may change its fields, and bound their requests with a context.
func (g *Guard) Client() *http.Client { return &http.Client{Transport: g} }

// DialContext opens a TCP connection to an allowed destination, through the operator's proxy if there is one.
func (g *Guard) DialContext(ctx context.Context, network, address string) (net.Conn, error) {
	if !strings.HasPrefix(network, "tcp") {
		return nil, net.UnknownNetworkError(network)
	}
	to, err := parseDestination(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	proxy, err := g.proxyFor(ctx, "https", to)
	switch {
	case err != nil:
		return nil, err
	case proxy != nil:
		return tunnel(ctx, proxy, to.String())
	}
	return g.dialDirect(ctx, network, address)
}

// dialDirect connects to the very addresses that it checked, so a second DNS answer cannot differ.
func (g *Guard) dialDirect(ctx context.Context, network, address string) (net.Conn, error) {
	to, err := parseDestination(address)
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, dialTimeout)
	defer cancel()
	ips, err := g.resolve(ctx, to)
	if err != nil {
		return nil, err
	}
	var failures []error
	for i, ip := range ips {
		var dialer net.Dialer
		if i < len(ips)-1 {
			// A silent address, often IPv6, must leave time for the next.
			dialer.Timeout = 3 * time.Second
		}
		conn, err := dialer.DialContext(ctx, network, netip.AddrPortFrom(ip, to.port).String())
		if err == nil {
			return conn, nil
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

// resolve returns the addresses of a destination that may be dialled: at least one.
func (g *Guard) resolve(ctx context.Context, to destination) ([]netip.Addr, error) {
	ip, err := netip.ParseAddr(to.host)
	ips := []netip.Addr{ip}
	if err != nil {
		if ips, err = g.Resolver.LookupNetIP(ctx, "ip", to.host); err != nil {
			return nil, err
		}
	}
	var permitted []netip.Addr
	for _, ip := range ips {
		if g.permits(to, ip) {
			permitted = append(permitted, ip.Unmap())
		} else if !g.allowed[destination{"127.0.0.1", to.port}] || !ip.IsLoopback() {
			// One private answer spoils the name, as a proxy might pick that one.
			return nil, refusal(to)
		}
	}
	if len(permitted) == 0 {
		return nil, refusal(to)
	}
	return permitted, nil
}

func refusal(to destination) error { return ErrRefused.Code("Address", to.String()) }

// permits decides on one of a destination's addresses.
func (g *Guard) permits(to destination, ip netip.Addr) bool {
	ip = ip.Unmap()
	if g.allowed[to] || g.allowed[destination{ip.String(), to.port}] {
		return true
	}
	// On an IPv6-only network, public IPv4 hosts appear inside this prefix.
	if ssrf.IPv6NAT64Prefix.Contains(ip) {
		ip = netip.AddrFrom4([4]byte(ip.AsSlice()[12:]))
	}
	return ip.IsValid() && g.public.SafeAddr(ip) == nil
}

// UserAgent is how the bot names itself to web sites and search services.
const UserAgent = "Mozilla/5.0 (compatible; Remora)"

// Unreachable words a failed request. It leaves out the URL, which may hold a secret, and the host's own addresses.
func Unreachable(host string, err error) error {
	if sentence, ok := errors.AsType[locales.Text](err); ok {
		return sentence
	}
	if failed, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("%s could not be looked up: %s", failed.Name, failed.Err)
	}
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	return fmt.Errorf("%s could not be reached: %w", host, err)
}
