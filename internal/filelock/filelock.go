// Package filelock has processes that share a disk take turns.
package filelock

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sys/unix"

	"remora/internal/ctxio"
)

// Folder holds the lock files, in the data folder. They are empty, and never removed.
const Folder = "locks"

// Take waits for the lock at path until ctx ends. A holder that dies frees it; one that is frozen keeps it.
func Take(ctx context.Context, path string) (unlock func(), err error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	// A wait inside flock could not be ended.
	for pause := time.Millisecond; ; pause = min(2*pause, 50*time.Millisecond) {
		if err = unix.Flock(int(file.Fd()), unix.LOCK_EX|unix.LOCK_NB); err == nil {
			return func() {
				// Closing is not enough while a child that is being started has the descriptor too.
				_ = unix.Flock(int(file.Fd()), unix.LOCK_UN)
				_ = file.Close()
			}, nil
		} else if errors.Is(err, unix.EWOULDBLOCK) {
			if ctxio.Sleep(ctx, pause) {
				continue
			}
			err = context.Cause(ctx)
		}
		_ = file.Close()
		return nil, err
	}
}
