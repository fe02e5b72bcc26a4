//go:build linux

package soak

import (
	"fmt"
	"io"
	"io/fs"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"remora/internal/metrics"
)

// settle waits for a condition that should come by itself, and reports whether it did.
func settle(patience time.Duration, done func() bool) bool {
	for end := time.Now().Add(patience); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(end) {
			return false
		}
	}
	return true
}

// descendants returns the command line of each process under root, and reaps the dead orphans among them.
func descendants(root int) map[int]string {
	found := map[int]string{}
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", root))
	for _, list := range lists {
		children, _ := os.ReadFile(list)
		for field := range strings.FieldsSeq(string(children)) {
			pid, _ := strconv.Atoi(field)
			if reaped, _ := syscall.Wait4(pid, nil, syscall.WNOHANG, nil); reaped != pid {
				line, _ := os.ReadFile("/proc/" + field + "/cmdline")
				found[pid] = strings.ReplaceAll(string(line), "\x00", " ")
				maps.Copy(found, descendants(pid))
			}
		}
	}
	return found
}

// countOrphans counts and ends what still runs although the bot has gone.
func (f findings) countOrphans(patience time.Duration) {
	var left map[int]string
	gone := func() bool {
		left = descendants(os.Getpid())
		return len(left) == 0
	}
	if settle(patience, gone) {
		return
	}
	for pid, line := range left {
		f.add(leakedProcesses, "%.200s", line)
		_ = syscall.Kill(pid, syscall.SIGKILL)
	}
	settle(time.Minute, gone)
}

// gauge reads one figure from /metrics, or returns -1.
func gauge(url, name string) int {
	resp, err := http.Get(url + "/metrics")
	if err != nil {
		return -1
	}
	defer resp.Body.Close()
	page, _ := io.ReadAll(resp.Body)
	_, rest, _ := strings.Cut(string(page), "\n"+name+" ")
	value := -1
	_, _ = fmt.Sscan(rest, &value)
	return value
}

// countGrowth counts by how much a figure stays above what it was before.
func (f findings) countGrowth(c counter, patience time.Duration, before int, now func() int) {
	var after int
	settle(patience, func() bool {
		after = now()
		return after <= before
	})
	for range after - before {
		f.add(c, "from %d to %d at rest", before, after)
	}
}

// temporaries lists what is in the bot's TMPDIR, and in the chats' scratch and spool folders.
func temporaries(data, tmp string) (paths []string) {
	for _, pattern := range []string{tmp + "/*", data + "/*.new", data + "/private/*/tmp/*", data + "/private/*/outbox/*"} {
		matches, _ := filepath.Glob(pattern)
		paths = append(paths, matches...)
	}
	return paths
}

func (f findings) countFiles(c counter, paths, except []string) {
	for _, path := range paths {
		if !slices.Contains(except, path) {
			f.add(c, "%s", path)
		}
	}
}

// age makes files look two days old.
func age(paths []string) {
	then := time.Now().Add(-48 * time.Hour)
	for _, root := range paths {
		_ = filepath.WalkDir(root, func(path string, _ fs.DirEntry, _ error) error { return os.Chtimes(path, then, then) })
	}
}

func TestEachLeakIsCounted(t *testing.T) {
	f := findings{}
	if err := exec.Command("sh", "-c", "sleep 600 &").Run(); err != nil {
		t.Fatal(err)
	}
	f.countOrphans(0)

	data, tmp := t.TempDir(), t.TempDir()
	for _, dir := range []string{tmp + "/a", data + "/private/c/tmp/a", data + "/private/c/outbox/a", data + "/private/c/pictures/a"} {
		if err := os.MkdirAll(dir, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	f.countFiles(leakedFiles, temporaries(data, tmp), nil)

	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { metrics.Write(w, nil) }))
	defer server.Close()
	goroutines := func() int { return gauge(server.URL, "go_goroutines") }
	before := goroutines()
	for range 50 {
		go func() { <-t.Context().Done() }()
	}
	f.countGrowth(leakedGoroutines, 0, before, goroutines)

	if len(f[leakedProcesses]) != 1 || len(f[leakedFiles]) != 3 || len(f[leakedGoroutines]) < 25 || len(descendants(os.Getpid())) > 0 {
		t.Errorf("found %v", f)
	}
}
