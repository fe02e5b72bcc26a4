package workspace

import (
	"context"
	"sync"

	"remora/internal/filelock"
)

// locks are a workspace's three, which are taken in this order: write, journal, names.
type locks struct {
	// write is held for the whole of a change.
	write          chan struct{}
	journal, names sync.Mutex
	// file, if set, extends the write and names locks to other processes.
	file       string
	unlockFile func()
}

func (l *locks) lockWrite(ctx context.Context) error {
	select {
	case l.write <- struct{}{}:
		return l.lockFile(ctx)
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

func (l *locks) tryLockWrite() bool {
	select {
	case l.write <- struct{}{}:
		return l.lockFile(noWait()) == nil
	default:
		return false
	}
}

// lockFile extends the write lock to other processes, or gives it up.
func (l *locks) lockFile(ctx context.Context) (err error) {
	if l.file != "" {
		if l.unlockFile, err = filelock.Take(ctx, l.file); err != nil {
			<-l.write
		}
	}
	return Explain(err, "")
}

func (l *locks) unlockWrite() {
	if l.unlockFile != nil {
		l.unlockFile()
	}
	<-l.write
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

// noWait is a context under which a lock is tried once.
func noWait() context.Context {
	ctx, cancel := context.WithCancel(context.Background())
	cancel()
	return ctx
}
