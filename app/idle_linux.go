package app

import (
	"fmt"
	"os"
	"strings"

	"golang.org/x/sys/unix"
)

// unmapFiles lets go of the program's and the database's pages, most of which were needed
// once. They stay in the kernel's cache, from which the next use brings them back.
func unmapFiles() {
	smaps, _ := os.ReadFile("/proc/self/smaps")
	var from, to uintptr
	var clean bool
	for line := range strings.Lines(string(smaps)) {
		var access string
		if fields := strings.Fields(line); !strings.HasSuffix(fields[0], ":") {
			_, err := fmt.Sscanf(line, "%x-%x %s", &from, &to, &access)
			clean = err == nil && access[1] != 'w' && len(fields) > 5 && fields[5][0] == '/'
		} else if clean && fields[0] == "Anonymous:" && fields[1] == "0" {
			// A mapping that a loader once wrote to has anonymous pages, which would be lost.
			_, _, _ = unix.Syscall(unix.SYS_MADVISE, from, to-from, unix.MADV_DONTNEED)
		}
	}
}
