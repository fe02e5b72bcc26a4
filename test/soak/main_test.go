//go:build linux

// Package soak keeps the real binary busy while it is killed, its services fail and its
// disk fills, and then counts what was lost, repeated or left behind.
package soak

import (
	"flag"
	"fmt"
	"os"
	"testing"

	"golang.org/x/sys/unix"

	"remora/test/kit/process"
)

var (
	kills = flag.Int("kills", 8, "how often the bot is killed")
	seed  = flag.Uint64("seed", 1, "chooses the load, the faults and the times of the kills")
)

func TestMain(m *testing.M) {
	if status, ran := runOnSmallDisk(); ran {
		os.Exit(status)
	}
	// What a killed bot leaves running then becomes this process's, and can be counted.
	if err := unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0); err != nil {
		fmt.Println("cannot adopt orphans:", err)
		os.Exit(1)
	}
	process.Main(m)
}
