package model

import (
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// tailnet is the shared address space that private overlay networks use.
var tailnet = netip.MustParsePrefix("100.64.0.0/10")

// IsLocal reports whether a model runs on the operator's own server, which bills nobody and keeps
// what it is sent. It goes by the address alone, and looks up no name.
func (p Provider) IsLocal(model string) bool {
	address, err := url.Parse(p.URL)
	if p.SelfHosted == nil || !p.SelfHosted(model) || err != nil || address.Hostname() == "" {
		return false
	}
	host := strings.TrimSuffix(strings.ToLower(address.Hostname()), ".")
	if ip, err := netip.ParseAddr(host); err == nil {
		ip = ip.Unmap()
		return ip.IsLoopback() || ip.IsPrivate() || ip.IsLinkLocalUnicast() || ip.IsUnspecified() || tailnet.Contains(ip)
	}
	return !strings.Contains(host, ".") || slices.ContainsFunc([]string{".localhost", ".local", ".internal", ".lan", ".home.arpa"}, func(suffix string) bool {
		return strings.HasSuffix(host, suffix)
	})
}
