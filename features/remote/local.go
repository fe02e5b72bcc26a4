package remote

import (
	"context"
	"io"

	"remora/approvals"
	"remora/tools"
	"remora/tools/exec"
)

// local is the sandbox on the bot's own machine, whose files are the workspace.
type local struct {
	env     *tools.Env
	network bool
}

func (l local) Run(ctx context.Context, command string, seconds int) (result tools.Result, err error) {
	in := exec.ShellInput{Command: command, Timeout: seconds, Network: l.network}
	if l.env.Risk == approvals.None {
		return exec.RunShell(ctx, l.env, in)
	}
	err = l.env.Publish(ctx, func() (err error) {
		result, err = exec.RunShell(ctx, l.env, in)
		return err
	})
	return result, err
}

func (l local) Put(ctx context.Context, path string, content io.Reader, size int64) error {
	return l.env.Publish(ctx, func() error { return l.env.Workspace.WriteFrom(path, io.LimitReader(content, size)) })
}

func (l local) Get(_ context.Context, path string) (io.ReadCloser, int64, error) {
	file, err := l.env.Workspace.Open(path)
	if err != nil {
		return nil, 0, err
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil, 0, err
	}
	return file, info.Size(), nil
}
