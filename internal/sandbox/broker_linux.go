package sandbox

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unsafe"

	"golang.org/x/sys/unix"
)

// request, answer and handover are the kernel's seccomp_notif, seccomp_notif_resp and seccomp_notif_addfd.
type (
	request struct {
		id      uint64
		pid, _  uint32
		call, _ uint32
		_       uint64
		args    [6]uint64
	}
	answer struct {
		id    uint64
		_     int64
		errno int32
		flags uint32
	}
	handover struct {
		id                           uint64
		flags, ours, theirs, fdFlags uint32
	}
)

// serve answers requests until the last confined process has ended.
func (b broker) serve() {
	defer unix.Close(b.fd)
	for awaitReadable(b.fd) {
		var r request
		if b.ioctl(unix.SECCOMP_IOCTL_NOTIF_RECV, unsafe.Pointer(&r)) != nil {
			continue
		}
		a := answer{id: r.id}
		var err error
		switch {
		case r.call == unix.SYS_CONNECT:
			err = b.connect(r)
		case b.listen || isUnixSocket(r):
			a.flags = unix.SECCOMP_USER_NOTIF_FLAG_CONTINUE
		default:
			err = unix.EACCES
		}
		if errno, ok := errors.AsType[unix.Errno](err); ok {
			a.errno = -int32(errno)
		} else if err != nil {
			a.errno = -int32(unix.EACCES)
		}
		_ = b.ioctl(unix.SECCOMP_IOCTL_NOTIF_SEND, unsafe.Pointer(&a))
	}
}

// awaitReadable waits for a descriptor, and reports whether it can be read rather than being closed or broken.
func awaitReadable(fd int) bool {
	poll := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLIN}}
	for {
		if _, err := unix.Poll(poll, -1); !errors.Is(err, unix.EINTR) {
			return err == nil && poll[0].Revents&unix.POLLIN != 0
		}
	}
}

func (b broker) ioctl(op uintptr, arg unsafe.Pointer) error {
	for {
		switch _, _, errno := unix.Syscall(unix.SYS_IOCTL, uintptr(b.fd), op, uintptr(arg)); errno {
		case 0:
			return nil
		case unix.EINTR:
		default:
			return errno
		}
	}
}

func isUnixSocket(r request) bool {
	name := make([]byte, 32)
	_, err := unix.Getxattr(fmt.Sprintf("/proc/%d/fd/%d", r.pid, int32(r.args[0])), "system.sockprotoname", name)
	return err == nil && bytes.HasPrefix(name, []byte("UNIX"))
}

// connect makes the connection itself and puts it in the place of the caller's socket.
// Were the call let through instead, another thread could change its address after the check.
func (b broker) connect(r request) error {
	memory, err := os.Open(fmt.Sprintf("/proc/%d/mem", r.pid))
	if err != nil {
		return err
	}
	defer memory.Close()
	raw := make([]byte, unix.SizeofSockaddrAny)
	if _, err := memory.ReadAt(raw[:min(r.args[2], uint64(len(raw)))], int64(r.args[1])); err != nil {
		return unix.EFAULT
	}
	var fd int
	port := binary.BigEndian.Uint16(raw[2:])
	switch binary.NativeEndian.Uint16(raw) {
	case unix.AF_INET:
		fd, err = b.connectPort(netip.AddrFrom4([4]byte(raw[4:])), port)
	case unix.AF_INET6:
		fd, err = b.connectPort(netip.AddrFrom16([16]byte(raw[8:])).Unmap(), port)
	case unix.AF_UNIX:
		fd, err = b.connectPath(r.pid, unix.ByteSliceToString(raw[2:]))
	default:
		err = unix.EAFNOSUPPORT
	}
	if err != nil {
		return err
	}
	defer unix.Close(fd)
	info, _ := os.ReadFile(fmt.Sprintf("/proc/%d/fdinfo/%d", r.pid, int32(r.args[0])))
	_, rest, _ := strings.Cut(string(info), "flags:\t")
	octal, _, _ := strings.Cut(rest, "\n")
	flags, err := strconv.ParseUint(octal, 8, 32)
	if err != nil {
		return unix.EBADF
	}
	if err := unix.SetNonblock(fd, flags&unix.O_NONBLOCK != 0); err != nil {
		return err
	}
	h := handover{r.id, unix.SECCOMP_ADDFD_FLAG_SETFD, uint32(fd), uint32(r.args[0]), uint32(flags & unix.O_CLOEXEC)}
	return b.ioctl(unix.SECCOMP_IOCTL_NOTIF_ADDFD, unsafe.Pointer(&h))
}

func (b broker) connectPort(host netip.Addr, port uint16) (int, error) {
	if !host.IsLoopback() && !host.IsUnspecified() {
		return -1, unix.ENETUNREACH
	}
	at, ok := netip.AddrPortFrom(loopback, port), port != 0 && int(port) == b.proxyPort
	if !ok {
		at, ok = b.group.find(int(port))
	}
	if !ok {
		return -1, unix.ECONNREFUSED
	}
	return connectNew(sockaddr(at))
}

func (b broker) connectPath(pid uint32, path string) (int, error) {
	if path == "" {
		return -1, unix.ECONNREFUSED
	}
	if !filepath.IsAbs(path) {
		path = fmt.Sprintf("/proc/%d/cwd/%s", pid, path)
	}
	pinned, err := unix.Open(path, unix.O_PATH|unix.O_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	defer unix.Close(pinned)
	name := fmt.Sprint("/proc/self/fd/", pinned)
	target, _ := os.Readlink(name)
	if !slices.ContainsFunc(b.folders, func(folder string) bool {
		folder, err := filepath.EvalSymlinks(folder)
		return err == nil && within(target, folder)
	}) {
		return -1, unix.EACCES
	}
	return connectNew(unix.AF_UNIX, &unix.SockaddrUnix{Name: name})
}

func connectNew(family int, address unix.Sockaddr) (int, error) {
	fd, err := unix.Socket(family, unix.SOCK_STREAM|unix.SOCK_CLOEXEC, 0)
	if err != nil {
		return -1, err
	}
	if err := connectSocket(fd, address); err != nil {
		_ = unix.Close(fd)
		return -1, err
	}
	return fd, nil
}
