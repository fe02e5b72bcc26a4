// Package machines gives each chat a sandbox at E2B or Daytona, and keeps track of it in the store.
package machines

import (
	"context"
	"errors"
	"io"
	"time"

	"remora/tools"
)

// Machine is a sandbox, local or remote. A relative path starts where its commands do.
type Machine interface {
	// Run runs Bash. The command and all it started end after so many seconds, or with ctx.
	Run(ctx context.Context, command string, seconds int) (tools.Result, error)
	// Put creates or replaces a file, making parents.
	Put(ctx context.Context, path string, content io.Reader, size int64) error
	// Get opens a file. Its size is -1 if unknown.
	Get(ctx context.Context, path string) (content io.ReadCloser, size int64, err error)
}

// Service rents out sandboxes.
type Service interface {
	// Name is shown to people, and is part of the stored format.
	Name() string
	// Image is the template or snapshot that new sandboxes get; empty means the service's own.
	Image() string
	// Check fails unless the service answers and accepts the key.
	Check(ctx context.Context) error

	// find returns the ids of the sandboxes that were created with a label.
	find(ctx context.Context, label string) ([]string, error)
	create(ctx context.Context, label string, awake time.Duration) (id string, err error)
	// open wakes a sandbox, or returns errGone. The service may put it to sleep after awake; zero means as late as it can.
	open(ctx context.Context, id string, awake time.Duration) (Machine, error)
	// pause and remove succeed if there is nothing left to do.
	pause(ctx context.Context, id string) error
	remove(ctx context.Context, id string) error
}

// labelKey is the metadata by which a sandbox is found again, and by which the operator can tell it.
const labelKey = "remora"

var (
	errGone    = errors.New("the sandbox is gone")
	errNoShell = errors.New("has no login shell")
)

// poll is the pause between looks at something that is changing.
const poll = 150 * time.Millisecond
