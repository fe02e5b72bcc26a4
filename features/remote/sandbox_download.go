package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"

	"remora/approvals"
	"remora/features/remote/machines"
	"remora/internal/workspace"
	"remora/locales"
	"remora/tools"
)

type downloadInput struct {
	RemotePath string `json:"remote_path" jsonschema:"a file in the sandbox"`
	Path       string `json:"path,omitempty" jsonschema:"where in the workspace; by default its name"`
}

func (s *sandboxes) sandboxDownload() *tools.Tool {
	return tools.New(tools.Spec[downloadInput]{
		Name: "sandbox_download", Capability: "sandbox", Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true,
		Description: "Copy a file of up to 256 MiB from this chat's sandbox into the workspace. A name that is taken gets a number.",
		Assess: func(_ context.Context, env *tools.Env, in downloadInput, a *tools.Assessment) error {
			source, target, err := in.paths(env)
			if err != nil {
				return err
			}
			a.Title = locales.New("remote.download").Code("Path", source).Code("Target", target)
			a.Subjects, err = env.Workspace.Names(target)
			return err
		},
		Run: s.download,
	})
}

func (in downloadInput) paths(env *tools.Env) (source, target string, err error) {
	if source, err = sandboxPath(in.RemotePath); err != nil {
		return "", "", err
	}
	if target, err = env.Workspace.Resolve(destination(in.Path, path.Base(source))); err != nil {
		return "", "", err
	}
	return source, target, env.Workspace.CheckWrite(target)
}

func (s *sandboxes) download(ctx context.Context, env *tools.Env, in downloadInput) (tools.Result, error) {
	source, target, err := in.paths(env)
	if err != nil {
		return tools.Result{}, err
	}
	scratch, err := env.Workspace.Scratch()
	if err != nil {
		return tools.Result{}, err
	}
	defer os.RemoveAll(scratch)
	staged := filepath.Join(scratch, "download")
	return s.use(ctx, local{env: env}, transferTime, func(m machines.Machine) (tools.Result, error) {
		_, isLocal := m.(local)
		if !isLocal && env.Workspace.Hides() {
			return tools.Result{}, workspace.ErrHides
		}
		size, err := receive(ctx, m, source, staged)
		if err == nil {
			err = env.Publish(ctx, func() (err error) {
				target, err = env.Workspace.Adopt(staged, target)
				return err
			})
		}
		return tools.Result{Text: fmt.Sprintf("Saved %s in the workspace (%d bytes).", target, size), Outside: !isLocal}, err
	})
}

func receive(ctx context.Context, m machines.Machine, source, staged string) (int64, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, transferTime, errSlow)
	defer cancel()
	content, size, err := m.Get(ctx, source)
	if err != nil {
		return 0, err
	}
	defer content.Close()
	if size > maxTransfer {
		return 0, tooBig(source)
	}
	file, err := os.Create(staged)
	if err != nil {
		return 0, workspace.Explain(err, "")
	}
	size, err = io.Copy(file, io.LimitReader(content, maxTransfer+1))
	if err = errors.Join(err, file.Close()); err != nil {
		return 0, fmt.Errorf("the transfer broke off, and nothing was saved: %w", err)
	} else if size > maxTransfer {
		return 0, tooBig(source)
	}
	return size, nil
}
