package remote

import (
	"context"
	"encoding/json"
	"io"
	"time"

	"remora/approvals"
	"remora/features/remote/machines"
	"remora/tools"
	_ "remora/tools/exec" // run_shell judges and runs local commands
)

// local is the sandbox on the bot's own machine, whose files are the workspace.
type local struct {
	env     *tools.Env
	network bool
}

func (l local) shell(command string, timeout time.Duration) (*tools.Bound, error) {
	args, err := json.Marshal(execInput{Command: command, Timeout: int(timeout.Seconds()), Network: l.network})
	if err != nil {
		return nil, err
	}
	return tools.NewCatalog().Tools().Find("run_shell").Bind(string(args))
}

func (l local) Run(ctx context.Context, command string, timeout time.Duration) (report machines.Report, err error) {
	call, err := l.shell(command, timeout)
	if err != nil {
		return report, err
	}
	run := func() error {
		result, err := call.Run(ctx, l.env)
		report = machines.Report{Text: result.Text, Failed: result.Failed}
		return err
	}
	if l.env.Risk == approvals.None {
		err = run()
	} else {
		err = l.env.Publish(ctx, run)
	}
	return report, err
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
