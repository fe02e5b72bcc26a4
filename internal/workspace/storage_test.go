package workspace

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"testing/synctest"
	"time"
)

const mb = 1_000_000

// grow makes a sparse file, which counts by its size.
func (s space) grow(path string, size int64) {
	s.t.Helper()
	s.must(os.MkdirAll(filepath.Dir(path), 0o755))
	s.must(os.WriteFile(path, nil, 0o644))
	s.must(os.Truncate(path, size))
}

func (s space) copies() int64 {
	return counter{}.folder(-1, filepath.Join(s.dirs.private, checkpointsDir, objectsDir), 0)
}

func TestWhatCountsAgainstTheQuota(t *testing.T) {
	s := fresh(t)
	scratch, err := s.Scratch()
	s.must(err)
	outside := filepath.Join(t.TempDir(), "elsewhere")
	s.grow(outside, 50*mb)
	s.must(os.Symlink(filepath.Dir(outside), s.path("link")))
	for _, c := range []struct {
		path        string
		size, wants int64
	}{
		{s.path("a/b/photo.jpg"), 3 * mb, 6 * mb},
		{s.path("film.mp4"), 101 * mb, 101 * mb},
		{s.path("app/node_modules/x/y.js"), 5 * mb, 5 * mb},
		{s.path(".remora/results/1.txt"), 2 * mb, 4 * mb},
		{filepath.Join(s.dirs.artifacts, "kept"), 7 * mb, 7 * mb},
		{filepath.Join(scratch, "encode.mp4"), 4 * mb, 4 * mb},
	} {
		before := s.storage.count()
		s.grow(c.path, c.size)
		if got := s.storage.count() - before; got/mb != c.wants/mb {
			t.Errorf("%s counts as %d, want %d", c.path, got, c.wants)
		}
	}
	if got := s.storage.count() / mb; got != 127 {
		t.Errorf("%d MB in all", got)
	}
	before := s.storage.count()
	s.write("empty", "")
	if s.storage.count() == before {
		t.Error("empty files are free")
	}
}

func TestDeletingFreesRoomAndOldVersionsGiveWay(t *testing.T) {
	s := fresh(t)
	s.limits.Quota = 10 * mb
	put := func(name string) { s.write(name, strings.Repeat(name, 2*mb)) }
	s.run("1", func() { put("a"); put("b") })
	err := s.Room(3 * mb)
	if err == nil || !strings.Contains(err.Error(), "8.0 MB of its 10 MB") {
		t.Fatal(err)
	}
	s.run("2", func() { s.must(os.Remove(s.path("a"))) })
	s.must(s.Room(3 * mb))
	same(t, s.step(false), Report{Run: "2", Restored: []string{"a"}})
	s.step(true)
	for i, name := range []string{"c", "d", "e", "f", "g", "h"} {
		s.run("w"+name, func() { put(name) })
		if files := int64(4 * mb); files+s.copies() > 10*mb+mb/10 {
			t.Fatalf("after %d rounds, checkpoints hold %d bytes", i+1, s.copies())
		}
		s.run("d"+name, func() { s.must(os.Remove(s.path(name))) })
	}
	same(t, s.step(false), Report{Run: "dh", Restored: []string{"h"}})
}

func TestARunawayCostsNoEarlierUndo(t *testing.T) {
	s := fresh(t)
	s.limits.Quota = 10 * mb
	s.write("a", "mine")
	s.run("edit", func() { s.write("a", "edited") })
	s.run("runaway", func() { s.grow(s.path("log"), 11*mb) })
	s.tidy()
	s.step(false)
	s.must(s.Room(0))
	s.step(false)
	s.holds("a", "mine")
}

func TestAnotherProcessSeesTheSameUse(t *testing.T) {
	data := t.TempDir()
	here, there := at(t, data), at(t, data)
	here.limits.Quota = 10 * mb
	there.write("a", "")
	here.must(here.Room(0))
	there.grow(there.path("a"), 6*mb)
	if here.Room(0) == nil {
		t.Error("the other's file was missed")
	}
	there.must(os.Remove(there.path("a")))
	here.must(here.Room(0))
}

func TestACountStandsUntilItAgesOrTheDiskShrinks(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fresh(t)
		const quota = 1 << 50
		first := s.storage.used(quota)
		s.grow(s.path("a"), 200*mb)
		if s.storage.used(quota) != first {
			t.Error("the files were counted again, far from the quota")
		}
		s.usage.free += quota / 2
		if s.storage.used(quota)/mb != 200 {
			t.Error("a fall in free space was missed")
		}
		s.grow(s.path("b"), 200*mb)
		time.Sleep(countLife + time.Second)
		if s.storage.used(quota)/mb != 400 {
			t.Error("an old count was trusted")
		}
	})
}

func TestAServerOutlivesTheCommandThatFillsTheChat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := fresh(t)
		s.limits.Quota = 1000 * mb
		call, stopCall := context.WithCancelCause(t.Context())
		server, stopServer := context.WithCancelCause(t.Context())
		go s.Watch(call, stopCall)
		go s.WatchBackground(server, stopServer)
		var states []string
		for _, size := range []int64{1020, 1100, 1300} {
			s.grow(s.path("a"), size*mb)
			time.Sleep(countLife + time.Second)
			states = append(states, fmt.Sprint(call.Err() != nil, server.Err() != nil))
		}
		if got := strings.Join(states, ", "); got != "false false, true false, true true" {
			t.Error(got)
		}
	})
}

func TestOnlyUntouchedAttachmentsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s, day := fresh(t), 24*time.Hour
		receive := func(name string) {
			scratch, err := s.Scratch()
			s.must(err)
			s.must(os.WriteFile(filepath.Join(scratch, "f"), []byte(strings.Repeat(name, 40_000)), 0o600))
			// The disk's clock may not tick between this and an edit.
			s.must(os.Chtimes(filepath.Join(scratch, "f"), time.Now(), time.Now()))
			_, err = s.Receive(t.Context(), filepath.Join(scratch, "f"), "in/"+name)
			s.must(err)
		}
		receive("b") // before the setting
		s.limits.AttachmentLife = 30 * day
		s.run("tool", func() { s.write("in/t", strings.Repeat("t", 40_000)) })
		for _, name := range []string{"u", "e", "m", "r", "t"} {
			receive(name)
		}
		s.write("in/e", strings.Repeat("E", 40_000))
		s.must(os.Rename(s.path("in/m"), s.path("in/M")))
		s.run("scan", func() {})
		time.Sleep(20 * day)
		receive("r")
		time.Sleep(20 * day)
		copies := s.copies()
		for _, want := range []string{"M b e r t, true", "M b e t, false"} {
			waiting := s.tidy()
			names, _ := filepath.Glob(s.path("in/*"))
			if got := fmt.Sprint(strings.ReplaceAll(strings.Join(names, " "), s.path("in")+"/", ""), ", ", waiting); got != want {
				t.Errorf("%s, want %s", got, want)
			}
			time.Sleep(20 * day)
		}
		if s.copies() > copies-80_000 {
			t.Error("checkpoints still hold the expired files")
		}
	})
}

func TestAFullDiskIsStillKnownOnceItIsExplained(t *testing.T) {
	for _, path := range []string{"", "a.txt"} {
		if err := Explain(&fs.PathError{Op: "write", Path: "/host/a.txt", Err: syscall.ENOSPC}, path); !IsDiskFull(err) {
			t.Errorf("got %v", err)
		}
	}
}
