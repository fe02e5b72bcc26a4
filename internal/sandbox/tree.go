package sandbox

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	watchEvery = 100 * time.Millisecond
	// threadsEach is the threads allowed for each process allowed.
	threadsEach = 4
)

// tree finds a process's descendants in /proc. Its root adopts their orphans, so none can leave.
type tree struct {
	root int

	mu sync.Mutex
	// ours remembers the last look, so that other programs' processes are read once.
	ours map[int]bool
}

type usage struct {
	parent, threads int
	resident        int64
	worked          time.Duration
}

// members lists the root's descendants. Without /proc there are none.
func (t *tree) members() []int {
	t.mu.Lock()
	defer t.mu.Unlock()
	var members []int
	ours := map[int]bool{0: false, t.root: true}
	var judge func(pid int) (is, known bool)
	judge = func(pid int) (is, known bool) {
		is, known = ours[pid]
		if known {
			return is, true
		}
		is, known = t.ours[pid]
		if !known {
			if u, alive := usageOf(pid); alive {
				is, known = judge(u.parent)
			}
		}
		if known {
			ours[pid] = is
		}
		return is, known
	}
	for _, name := range names("/proc") {
		if pid, err := strconv.Atoi(name); err == nil && pid != t.root {
			if is, _ := judge(pid); is {
				members = append(members, pid)
			}
		}
	}
	t.ours = ours
	return members
}

func (t *tree) signal(sig syscall.Signal) {
	for _, pid := range t.members() {
		_ = syscall.Kill(pid, sig)
	}
}

func names(dir string) []string {
	f, err := os.Open(dir)
	if err != nil {
		return nil
	}
	defer f.Close()
	list, _ := f.Readdirnames(0)
	return list
}

func usageOf(pid int) (u usage, alive bool) {
	stat, _ := os.ReadFile(fmt.Sprintf("/proc/%d/stat", pid))
	// The name before the last bracket is the process's own choice.
	fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
	if len(fields) < 22 {
		return u, false
	}
	u.parent, _ = strconv.Atoi(fields[1])
	user, _ := strconv.Atoi(fields[11])
	system, _ := strconv.Atoi(fields[12])
	u.worked = time.Duration(user+system) * clockTick
	u.threads, _ = strconv.Atoi(fields[17])
	pages, _ := strconv.ParseInt(fields[21], 10, 64)
	u.resident = pages * int64(os.Getpagesize())
	// A process being reaped names no parent, and no threads.
	return u, u.threads > 0
}

// watch calls stop when the tree passes a limit. The kernel's own limits would
// not do: those on memory are for each process, and root is exempt from the one on processes.
func (t *tree) watch(ctx context.Context, memory int64, processes int, stop func(error)) {
	tick := time.NewTicker(watchEvery)
	defer tick.Stop()
	for {
		select {
		case <-ctx.Done():
			return
		case <-tick.C:
		}
		var total usage
		members := t.members()
		for _, pid := range members[:min(len(members), processes)] {
			u, _ := usageOf(pid)
			total.threads += u.threads
			total.resident += u.resident
		}
		switch {
		case len(members) > processes || total.threads > processes*threadsEach:
			stop(ErrProcesses.With("Limit", strconv.Itoa(processes)))
		case total.resident > memory && ownMemory(members) > memory:
			stop(ErrMemory.With("Limit", humanize.IBytes(uint64(memory))))
		}
	}
}

// ownMemory leaves out mapped files and counts shared pages once, which is slower than adding resident sizes.
func ownMemory(pids []int) (total int64) {
	for _, pid := range pids {
		rollup, _ := os.ReadFile(fmt.Sprintf("/proc/%d/smaps_rollup", pid))
		if !bytes.Contains(rollup, []byte("Pss_Anon:")) {
			rollup, _ = os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		}
		for _, key := range []string{"Pss_Anon:", "Pss_Shmem:", "RssAnon:"} {
			var kib int64
			_, rest, _ := bytes.Cut(rollup, []byte(key))
			_, _ = fmt.Sscan(string(rest), &kib)
			total += kib << 10
		}
	}
	return total
}

// Writing lists the files under dir that the tree has open to write, relative to it. Without /proc there are none.
func (p *Process) Writing(dir string) []string {
	return p.files(dir, func(pid int) (paths []string) {
		fds := fmt.Sprintf("/proc/%d/fd/", pid)
		for _, fd := range names(fds) {
			if info, err := os.Lstat(fds + fd); err == nil && info.Mode()&0o200 != 0 {
				link, _ := os.Readlink(fds + fd)
				paths = append(paths, link)
			}
		}
		return paths
	})
}

// Mapped is Writing for the files that it writes through memory.
func (p *Process) Mapped(dir string) []string {
	return p.files(dir, func(pid int) (paths []string) {
		maps, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
		for line := range strings.Lines(string(maps)) {
			if head, path, _ := strings.Cut(line, "/"); strings.Contains(head, "w-s ") {
				paths = append(paths, "/"+strings.TrimSuffix(path, "\n"))
			}
		}
		return paths
	})
}

func (p *Process) files(dir string, list func(pid int) []string) (paths []string) {
	if isClosed(p.done) {
		return nil
	}
	// Bubblewrap shows the folder under the name that it was given, and the host shows where that leads.
	target, _ := filepath.EvalSymlinks(dir)
	for _, pid := range p.tree.members() {
		for _, link := range list(pid) {
			for _, top := range []string{dir, target} {
				if path, inside := strings.CutPrefix(link, top+"/"); inside {
					paths = append(paths, path)
				}
			}
		}
	}
	return paths
}
