package sandbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net"
	"net/netip"
	"slices"
	"sync"
	"time"

	"remora/internal/chat"
)

// networkIdle is how long a chat's network outlasts its last command, since the next often follows.
var networkIdle = 30 * time.Second

var errNoListener = errors.New("none of this chat's processes listens on that port")

// group is the commands that reach each other's ports.
type group struct {
	// users and idle are under Sandbox.mu.
	users int
	idle  *time.Timer

	mu    sync.Mutex
	trees map[*tree]bool
	// private is nil where commands use the host's network, or need none.
	private *network
}

// join puts a command in its chat's group, or in one of its own.
func (s *Sandbox) join(c Command, kind Kind) (g *group, leave func(), err error) {
	g = &group{trees: map[*tree]bool{}}
	leave = g.close
	if c.Chat != "" {
		s.mu.Lock()
		if s.groups[c.Chat] == nil {
			s.groups[c.Chat] = g
		}
		g = s.groups[c.Chat]
		g.users++
		s.mu.Unlock()
		leave = func() { s.leave(c.Chat, g) }
	}
	if kind == Bubblewrap && (c.Chat != "" || c.Proxy != nil) {
		if err := g.open(); err != nil {
			leave()
			return nil, nil, err
		}
	}
	return g, leave, nil
}

func (s *Sandbox) leave(id chat.ID, g *group) {
	s.mu.Lock()
	defer s.mu.Unlock()
	g.users--
	if g.idle != nil {
		g.idle.Stop()
	}
	g.idle = time.AfterFunc(networkIdle, func() {
		s.mu.Lock()
		unused := g.users == 0 && s.groups[id] == g
		if unused {
			delete(s.groups, id)
		}
		s.mu.Unlock()
		if unused {
			g.close()
		}
	})
}

func (g *group) open() (err error) {
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.private == nil || !g.private.alive() {
		g.private, err = newNetwork()
	}
	return err
}

func (g *group) close() {
	if n := g.network(); n != nil {
		n.close()
	}
}

func (g *group) network() *network {
	g.mu.Lock()
	defer g.mu.Unlock()
	return g.private
}

func (g *group) add(t *tree) (remove func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.trees[t] = true
	return func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		delete(g.trees, t)
	}
}

// find returns the address at which one of the group listens on a port. Only that
// very address is the group's: on the host's network another program may have the same port.
func (g *group) find(port int) (netip.AddrPort, bool) {
	g.mu.Lock()
	trees := slices.Collect(maps.Keys(g.trees))
	g.mu.Unlock()
	for _, t := range trees {
		for _, at := range t.listeners() {
			switch {
			case int(at.Port()) != port:
			case at.Addr() == netip.IPv4Unspecified():
				return netip.AddrPortFrom(loopback, at.Port()), true
			case at.Addr() == netip.IPv6Unspecified():
				return netip.AddrPortFrom(netip.IPv6Loopback(), at.Port()), true
			case at.Addr().IsLoopback():
				return at, true
			}
		}
	}
	return netip.AddrPort{}, false
}

var loopback = netip.AddrFrom4([4]byte{127, 0, 0, 1})

func (g *group) dial(ctx context.Context, port int) (net.Conn, error) {
	at, ok := g.find(port)
	if !ok {
		return nil, errNoListener
	}
	if n := g.network(); n != nil {
		return n.dial(at)
	}
	return new(net.Dialer).DialContext(ctx, "tcp", at.String())
}

// group returns a chat's, which is empty if it runs nothing.
func (s *Sandbox) group(id chat.ID) *group {
	s.mu.Lock()
	defer s.mu.Unlock()
	return cmp.Or(s.groups[id], &group{})
}
