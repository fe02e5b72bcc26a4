//go:build !linux

package sandbox

import (
	"context"
	"errors"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"
)

var errNeedsLinux = errors.New("it needs Linux")

func self() (string, error)                 { return os.Executable() }
func (*Sandbox) probe(Kind) (choice, error) { return choice{}, errNeedsLinux }
func (launchRequest) confine() (int, error) { return -1, nil }
func (broker) serve()                       {}
func holdNetwork()                          {}

func (*Sandbox) startBubblewrap(*exec.Cmd, Command, *group, choice) (child, error) {
	return child{}, errNeedsLinux
}

type network struct{}

func newNetwork() (*network, error)                    { return nil, errNeedsLinux }
func (*network) alive() bool                           { return false }
func (*network) close()                                {}
func (*network) dial(netip.AddrPort) (net.Conn, error) { return nil, errNeedsLinux }
func (*network) listen() (net.Listener, error)         { return nil, errNeedsLinux }

// listeners asks lsof about the command's process group, which the launcher's child leads.
func (t *tree) listeners() []netip.AddrPort {
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	leader, err := exec.CommandContext(ctx, "/usr/bin/pgrep", "-P", strconv.Itoa(t.root)).Output()
	if err != nil {
		return nil
	}
	out, _ := exec.CommandContext(ctx, "/usr/sbin/lsof", "-nP", "-a", "-g", strings.TrimSpace(string(leader)), "-iTCP", "-sTCP:LISTEN", "-Ftn").Output()
	var found []netip.AddrPort
	wildcard := "0.0.0.0"
	for field := range strings.FieldsSeq(string(out)) {
		switch field {
		case "tIPv4":
			wildcard = "0.0.0.0"
		case "tIPv6":
			wildcard = "[::]"
		}
		if at, err := netip.ParseAddrPort(strings.Replace(field[1:], "*", wildcard, 1)); err == nil {
			found = append(found, at)
		}
	}
	return found
}
