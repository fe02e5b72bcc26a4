package workspace

import (
	"context"
	"os"
	"sync"

	"golang.org/x/sync/semaphore"

	"remora/internal/filelock"
)

// locks are a workspace's three, which are taken in this order: write, journal, names.
type locks struct {
	// write is held for the whole of a change.
	write          *semaphore.Weighted
	journal, names sync.Mutex
	// file, if set, extends the write and names locks to other processes.
	file       string
	unlockFile func()
}

func (l *locks) lockWrite(ctx context.Context) error {
	if l.write.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	return l.lockFile(ctx)
}

func (l *locks) tryLockWrite() bool { return l.write.TryAcquire(1) && l.lockFile(noWait()) == nil }

// lockFile extends the write lock to other processes, or gives it up.
func (l *locks) lockFile(ctx context.Context) (err error) {
	if l.file != "" {
		if l.unlockFile, err = filelock.Take(ctx, l.file); err != nil {
			l.write.Release(1)
		}
	}
	return Explain(err, "")
}

func (l *locks) unlockWrite() {
	if l.unlockFile != nil {
		l.unlockFile()
	}
	l.write.Release(1)
}

// lockNames is held to give a file a free name, and to list the workspace. It is never held while a command runs.
func (l *locks) lockNames(ctx context.Context) (unlock func(), err error) {
	l.names.Lock()
	if l.file == "" {
		return l.names.Unlock, nil
	}
	free, err := filelock.Take(ctx, l.file+".names")
	if err != nil {
		l.names.Unlock()
		return nil, err
	}
	return func() {
		free()
		l.names.Unlock()
	}, nil
}

// withNames opens the workspace under the names lock.
func (s *shared) withNames(ctx context.Context, use func(*os.Root) error) error {
	unlock, err := s.locks.lockNames(ctx)
	if err != nil {
		return Explain(err, "")
	}
	defer unlock()
	root, err := s.dirs.openRoot()
	if err != nil {
		return err
	}
	defer root.Close()
	return use(root)
}

// noWait is a context under which a lock is tried once.
func noWait() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
