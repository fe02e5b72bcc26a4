package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// largestFile stops output that was redirected to a file before it fills the disk.
const largestFile = 4 << 30

// limit sets what the kernel can enforce on a process and its children, behind tree.watch.
// It is best effort: a limit that is already lower cannot be raised.
func limit(pid, processes int) {
	// The kernel may count all of the user's threads, so start from those that exist.
	var host unix.Sysinfo_t
	_ = unix.Sysinfo(&host)
	tasks := uint64(host.Procs) + uint64(2*processes*threadsEach)
	for resource, value := range map[int]uint64{unix.RLIMIT_NPROC: tasks, unix.RLIMIT_FSIZE: largestFile, unix.RLIMIT_CORE: 0} {
		_ = unix.Prlimit(pid, resource, &unix.Rlimit{Cur: value, Max: value}, nil)
	}
	// When the machine runs out of memory, commands go before the bot.
	_ = os.WriteFile(fmt.Sprintf("/proc/%d/oom_score_adj", pid), []byte("1000"), 0)
}
