package app

import (
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// relaxTimers lets the kernel end this process's sleeps up to a millisecond late, which is as
// fine as Go's timers go anyway. Otherwise Go's monitor thread wakes some fifty times in one turn.
func relaxTimers() {
	// It is refused in a build with cgo, which then only uses more CPU.
	_, _, _ = syscall.AllThreadsSyscall(unix.SYS_PRCTL, unix.PR_SET_TIMERSLACK, uintptr(time.Millisecond), 0)
}
