package sandbox

import (
	"encoding/binary"
	"fmt"
	"os"
	"runtime"
	"slices"
	"unsafe"

	"golang.org/x/sys/unix"
)

// filter is a piece of a seccomp program.
type filter []unix.SockFilter

// Where the call's number, its architecture and the low half of an argument lie.
const callNumber, callArch, callArgs = 0, 4, 16

// x32 is set in the numbers of the calls of that ABI.
const x32 = 0x40000000

func load(offset uint32) filter {
	return filter{{Code: unix.BPF_LD | unix.BPF_W | unix.BPF_ABS, K: offset}}
}
func argument(n uint32) filter { return load(callArgs + 8*n) }
func verdict(v uint32) filter  { return filter{{Code: unix.BPF_RET, K: v}} }

func only(bits uint32) filter { return filter{{Code: unix.BPF_ALU | unix.BPF_AND, K: bits}} }

var (
	pass   = verdict(unix.SECCOMP_RET_ALLOW)
	refuse = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM))
	absent = verdict(unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS))
)

// when runs then, which must end in a verdict, if the loaded value passes a test.
func when(test uint16, value uint32, then ...filter) filter {
	body := slices.Concat(then...)
	return append(filter{{Code: unix.BPF_JMP | test, K: value, Jf: uint8(len(body))}}, body...)
}

func is(value uint32, then ...filter) filter { return when(unix.BPF_JEQ, value, then...) }

// callFilter closes what Landlock leaves open: sockets, and other ways into the user's processes.
func callFilter(arch uint32) filter {
	var (
		ask      = verdict(unix.SECCOMP_RET_USER_NOTIF)
		kind     = slices.Concat(argument(1), only(0xf))
		streams  = slices.Concat(kind, is(unix.SOCK_STREAM, pass), refuse)
		tcp      = slices.Concat(argument(2), is(0, streams), is(unix.IPPROTO_TCP, streams), refuse)
		fastOpen = slices.Concat(when(unix.BPF_JSET, unix.MSG_FASTOPEN, refuse), pass)
	)
	f := slices.Concat(
		load(callArch), filter{{Code: unix.BPF_JMP | unix.BPF_JEQ, K: arch, Jt: 1}}, absent,
		load(callNumber), when(unix.BPF_JGE, x32, absent),
		is(unix.SYS_CONNECT, ask), is(unix.SYS_LISTEN, ask),
		// Datagrams and Fast Open name their destination without connecting.
		is(unix.SYS_SOCKET, argument(0), is(unix.AF_UNIX, streams), is(unix.AF_INET, tcp), is(unix.AF_INET6, tcp),
			is(unix.AF_NETLINK, argument(2), is(unix.NETLINK_ROUTE, pass), refuse), refuse),
		is(unix.SYS_SOCKETPAIR, kind, is(unix.SOCK_SEQPACKET, pass), streams),
		is(unix.SYS_SENDTO, argument(3), fastOpen), is(unix.SYS_SENDMMSG, argument(3), fastOpen), is(unix.SYS_SENDMSG, argument(2), fastOpen),
		is(unix.SYS_PRLIMIT64, argument(0), is(0, pass), refuse),
		is(unix.SYS_IO_URING_SETUP, absent),
	)
	// Before Linux 6.12 Landlock lets signals out, so at least shield the bot and the launcher.
	shield := argument(0)
	botGroup, _ := unix.Getpgid(os.Getppid())
	for _, target := range []int{-1, os.Getpid(), -os.Getpid(), os.Getppid(), -botGroup} {
		shield = append(shield, is(uint32(target), refuse)...)
	}
	for _, call := range []uint32{unix.SYS_KILL, unix.SYS_TKILL, unix.SYS_TGKILL, unix.SYS_RT_SIGQUEUEINFO, unix.SYS_RT_TGSIGQUEUEINFO, unix.SYS_PIDFD_OPEN} {
		f = append(f, is(call, shield, pass)...)
	}
	for _, call := range []uint32{
		unix.SYS_PTRACE, unix.SYS_PROCESS_VM_READV, unix.SYS_PROCESS_VM_WRITEV, unix.SYS_PIDFD_GETFD, unix.SYS_TRUNCATE,
		unix.SYS_KEYCTL, unix.SYS_ADD_KEY, unix.SYS_REQUEST_KEY, unix.SYS_BPF, unix.SYS_PERF_EVENT_OPEN, unix.SYS_USERFAULTFD,
		unix.SYS_SHMAT, unix.SYS_SHMCTL, unix.SYS_MSGSND, unix.SYS_MSGRCV, unix.SYS_MSGCTL, unix.SYS_SEMCTL,
	} {
		f = append(f, is(call, refuse)...)
	}
	return append(f, truncationFilter()...)
}

func restrictCalls() (requests int, err error) {
	arch, ok := map[string]uint32{"amd64": unix.AUDIT_ARCH_X86_64, "arm64": unix.AUDIT_ARCH_AARCH64}[runtime.GOARCH]
	if !ok {
		return -1, fmt.Errorf("there is no seccomp filter for %s", runtime.GOARCH)
	}
	f := callFilter(arch)
	program := unix.SockFprog{Len: uint16(len(f)), Filter: &f[0]}
	fd, _, errno := unix.Syscall(unix.SYS_SECCOMP, unix.SECCOMP_SET_MODE_FILTER, unix.SECCOMP_FILTER_FLAG_NEW_LISTENER, uintptr(unsafe.Pointer(&program)))
	if errno != 0 {
		return -1, fmt.Errorf("seccomp: %w", errno)
	}
	return int(fd), nil
}

// truncationFilter refuses to empty a file that is opened only to read. That is the one write
// which a lease does not hold back, and undo relies on leases. It passes all other calls.
func truncationFilter() filter {
	const noCall = 0xffffffff
	check := func(flags uint32) filter {
		return slices.Concat(argument(flags), only(unix.O_ACCMODE|unix.O_TRUNC), is(unix.O_TRUNC, refuse), pass)
	}
	var f filter
	for _, calls := range []struct{ arch, open, openat uint32 }{
		{unix.AUDIT_ARCH_X86_64, 2, 257}, {unix.AUDIT_ARCH_I386, 5, 295}, {unix.AUDIT_ARCH_AARCH64, noCall, 56}, {unix.AUDIT_ARCH_ARM, 5, 322},
	} {
		f = append(f, is(calls.arch, load(callNumber), only(^uint32(x32)), is(calls.open, check(1)), is(calls.openat, check(2)),
			// These two take their flags where a filter cannot see them. Programs do without, as on older kernels.
			is(unix.SYS_OPENAT2, absent), is(unix.SYS_IO_URING_SETUP, absent), pass)...)
	}
	return slices.Concat(load(callArch), f, pass)
}

// compiled is the filter as bubblewrap reads it.
func (f filter) compiled() string {
	raw, _ := binary.Append(nil, binary.NativeEndian, f) // its fields are of fixed size
	return string(raw)
}
