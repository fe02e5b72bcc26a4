package sandbox

import (
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"strconv"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"
)

// network is a private loopback. A helper holds it, and makes the bot sockets inside it.
type network struct {
	pid  int
	gone chan struct{}
	mu   sync.Mutex
	line *net.UnixConn
}

func newNamespaces() *syscall.SysProcAttr {
	return &syscall.SysProcAttr{
		Setsid: true, Cloneflags: syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
}

func newNetwork() (*network, error) {
	cmd := &exec.Cmd{SysProcAttr: newNamespaces()}
	line, err := startHelper(cmd, networkName)
	if err == nil {
		n := &network{pid: cmd.Process.Pid, line: line, gone: make(chan struct{})}
		go func() {
			_ = cmd.Wait()
			line.Close()
			close(n.gone)
		}()
		if _, err = receiveFD(line); err == nil {
			return n, nil
		}
		n.close()
	}
	return nil, fmt.Errorf("the sandbox's network could not be started: %w", err)
}

func (n *network) alive() bool { return !isClosed(n.gone) }

func (n *network) close() {
	n.line.Close()
	<-n.gone
}

// holdNetwork is the helper's main function. Each byte from the bot is the family of a socket to make.
func holdNetwork() {
	if raiseLoopback() != nil || sendFD(-1) != nil {
		return
	}
	defer killRemaining()
	line := os.NewFile(helperFD, "bot")
	for family := make([]byte, 1); ; {
		if _, err := line.Read(family); err != nil {
			return
		}
		fd, _ := unix.Socket(int(family[0]), unix.SOCK_STREAM, 0)
		_ = sendFD(fd)
		_ = unix.Close(fd)
	}
}

// killRemaining ends what is left in this network. Bubblewrap follows the bot's
// death only once it is set up, so a command that was just starting would survive.
func killRemaining() {
	ours, err := os.Readlink("/proc/self/ns/net")
	if err != nil {
		return
	}
	for range 2 {
		for _, name := range names("/proc") {
			pid, err := strconv.Atoi(name)
			if theirs, _ := os.Readlink("/proc/" + name + "/ns/net"); err == nil && theirs == ours && pid != os.Getpid() {
				_ = syscall.Kill(pid, syscall.SIGKILL)
			}
		}
	}
}

// raiseLoopback fails unless the network is a new one, which nothing else can be using.
func raiseLoopback() error {
	fd, err := unix.Socket(unix.AF_INET, unix.SOCK_DGRAM, 0)
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	request, err := unix.NewIfreq("lo")
	if err != nil {
		return err
	}
	if err := unix.IoctlIfreq(fd, unix.SIOCGIFFLAGS, request); err != nil || request.Uint16()&unix.IFF_UP != 0 {
		return errors.Join(unix.EEXIST, err)
	}
	request.SetUint16(unix.IFF_UP)
	return unix.IoctlIfreq(fd, unix.SIOCSIFFLAGS, request)
}

func (n *network) socket(family int) (*os.File, error) {
	n.mu.Lock()
	defer n.mu.Unlock()
	if _, err := n.line.Write([]byte{byte(family)}); err != nil {
		return nil, err
	}
	fd, err := receiveFD(n.line)
	if fd < 0 {
		return nil, errors.Join(errors.New("the sandbox's network gave no socket"), err)
	}
	return os.NewFile(uintptr(fd), "socket"), nil
}

func (n *network) dial(at netip.AddrPort) (net.Conn, error) {
	family, address := sockaddr(at)
	f, err := n.socket(family)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := connectSocket(int(f.Fd()), address); err != nil {
		return nil, err
	}
	return net.FileConn(f)
}

func (n *network) listen() (net.Listener, error) {
	family, address := sockaddr(netip.AddrPortFrom(loopback, 0))
	f, err := n.socket(family)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if err := errors.Join(unix.Bind(int(f.Fd()), address), unix.Listen(int(f.Fd()), unix.SOMAXCONN)); err != nil {
		return nil, err
	}
	return net.FileListener(f)
}

func sockaddr(at netip.AddrPort) (family int, address unix.Sockaddr) {
	if at.Addr().Is4() {
		return unix.AF_INET, &unix.SockaddrInet4{Addr: at.Addr().As4(), Port: int(at.Port())}
	}
	return unix.AF_INET6, &unix.SockaddrInet6{Addr: at.Addr().As16(), Port: int(at.Port())}
}

// connectSocket connects on this machine, which waits only when the server's queue is full.
func connectSocket(fd int, address unix.Sockaddr) error {
	_ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{Sec: 5})
	defer func() { _ = unix.SetsockoptTimeval(fd, unix.SOL_SOCKET, unix.SO_SNDTIMEO, &unix.Timeval{}) }()
	for {
		switch err := unix.Connect(fd, address); {
		case errors.Is(err, unix.EINPROGRESS), errors.Is(err, unix.EALREADY):
			return unix.ETIMEDOUT
		case errors.Is(err, unix.EISCONN):
			return nil
		case !errors.Is(err, unix.EINTR):
			return err
		}
	}
}
