package remote

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	"remora/features/remote/machines"
)

const (
	maxTransfer  = 256 << 20
	transferTime = 10 * time.Minute
	longestPath  = 4 << 10
)

var errSlow = fmt.Errorf("the transfer took over %v", transferTime)

func tooBig(path string) error {
	return fmt.Errorf("%s is over the limit of %d MiB for a transfer: compress or split it", path, maxTransfer>>20)
}

// send is Put within the time limit.
func send(ctx context.Context, m machines.Machine, path string, content io.Reader, size int64) error {
	ctx, cancel := context.WithTimeoutCause(ctx, transferTime, errSlow)
	defer cancel()
	return m.Put(ctx, path, content, size)
}

// sandboxPath drops a leading ~, since relative paths start at home and only some services know the sign.
func sandboxPath(path string) (string, error) {
	if rest, home := strings.CutPrefix(path, "~/"); home {
		path = strings.TrimLeft(rest, "/")
	}
	if strings.HasPrefix(path, "~") {
		path = "./" + path
	}
	return path, checkText("remote_path", path, longestPath)
}

// destination puts a file of a name at path, or inside it if path is empty or ends in a slash.
func destination(path, name string) string {
	switch {
	case path == "", path == ".", path == "~":
		return name
	case strings.HasSuffix(path, "/"):
		return path + name
	}
	return path
}
