//go:build linux

package soak

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"
)

// diskSetting names the small disk to the tests, once they run beside it.
const diskSetting = "REMORA_SOAK_DISK"

// runOnSmallDisk runs these tests again in a mount namespace with a small tmpfs, unless
// they are in one already or the system gives none.
func runOnSmallDisk() (status int, ran bool) {
	if os.Getenv(diskSetting) != "" {
		return 0, false
	}
	dir, err := os.MkdirTemp("", "remora-soak")
	if err != nil {
		return 0, false
	}
	defer os.Remove(dir)
	const mount = `mount -t tmpfs -o size=160m soak "$` + diskSetting + `" && exec "$@"`
	for _, way := range [][]string{
		{"--mount", "sh", "-c", mount, "sh"},
		{"--map-root-user", "--mount", "sh", "-c", mount, "sh", "unshare", fmt.Sprint("--map-user=", os.Getuid()), fmt.Sprint("--map-group=", os.Getgid())},
	} {
		inside := func(args ...string) *exec.Cmd {
			cmd := exec.Command("unshare", slices.Concat(way, args)...)
			cmd.Env = append(os.Environ(), diskSetting+"="+dir)
			return cmd
		}
		if inside("true").Run() == nil {
			cmd := inside(os.Args...)
			cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
			_ = cmd.Run()
			return cmd.ProcessState.ExitCode(), true
		}
	}
	return 0, false
}

// disk holds the bot's data and its TMPDIR.
type disk struct {
	t     *testing.T
	dir   string
	small bool
	// changes is odd while the disk is full.
	changes atomic.Int64
	filler  sync.WaitGroup
}

func newDisk(t *testing.T) *disk {
	if os.Getenv(diskSetting) == "" {
		t.Log("The disk will not be filled: this system gives no private mount namespace.")
		return &disk{t: t, dir: t.TempDir()}
	}
	dir, err := os.MkdirTemp(os.Getenv(diskSetting), "")
	if err != nil {
		t.Fatal(err)
	}
	d := &disk{t: t, dir: dir, small: true}
	t.Cleanup(func() {
		d.filler.Wait()
		_ = os.RemoveAll(dir)
	})
	return d
}

// fill takes all free space after a pause, and all that comes free for a while. It does not wait.
func (d *disk) fill(after, length time.Duration) {
	if !d.small || d.changes.Load()%2 == 1 {
		return
	}
	d.changes.Add(1)
	d.filler.Go(func() {
		defer d.changes.Add(1)
		time.Sleep(after)
		file, err := os.Create(filepath.Join(d.dir, "ballast"))
		if err != nil {
			d.t.Error(err)
			return
		}
		defer os.Remove(file.Name())
		defer file.Close()
		block := make([]byte, 1<<20)
		topUp := func() (err error) {
			for err == nil {
				_, err = file.Write(block)
			}
			return err
		}
		if err := topUp(); !errors.Is(err, syscall.ENOSPC) {
			d.t.Error(err)
		}
		for end := time.Now().Add(length); time.Now().Before(end); time.Sleep(10 * time.Millisecond) {
			_ = topUp()
		}
	})
}
