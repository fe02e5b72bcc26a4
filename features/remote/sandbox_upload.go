package remote

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"remora/approvals"
	"remora/features/remote/machines"
	"remora/locales"
	"remora/tools"
)

type uploadInput struct {
	Path       string `json:"path" jsonschema:"a workspace file"`
	RemotePath string `json:"remote_path,omitempty" jsonschema:"by default its name, where commands start"`
}

func (s *sandboxes) sandboxUpload() *tools.Tool {
	return tools.New(tools.Spec[uploadInput]{
		Name: "sandbox_upload", Capability: "sandbox", Risk: approvals.Medium, Unlocked: true, Repeatable: true,
		Description: "Copy a workspace file of up to 256 MiB into this chat's sandbox, replacing what is there. Pack a folder with tar first.",
		Assess:      s.assessUpload, Run: s.upload,
	})
}

// open returns the file, which the caller closes, and where it goes.
func (in uploadInput) open(env *tools.Env) (file *os.File, info fs.FileInfo, target string, err error) {
	if target, err = sandboxPath(destination(in.RemotePath, filepath.Base(in.Path))); err != nil {
		return nil, nil, "", err
	}
	if file, info, err = env.Workspace.OpenInfo(in.Path); err != nil {
		return nil, nil, "", err
	}
	if info.Size() > maxTransfer {
		file.Close()
		return nil, nil, "", tooBig(in.Path)
	}
	return file, info, target, nil
}

func (s *sandboxes) assessUpload(_ context.Context, env *tools.Env, in uploadInput, a *tools.Assessment) error {
	file, info, target, err := in.open(env)
	if err != nil {
		return err
	}
	defer file.Close()
	if a.Subjects, err = env.Workspace.Names(in.Path); err != nil {
		return err
	}
	name, err := s.service(env)
	if name == "" {
		return err
	}
	a.Title = locales.New("remote.upload").Code("Path", a.Subjects[0]).Code("Target", target).With("Service", name)
	a.Reason, a.Basis = locales.New("remote.leaves"), fmt.Sprint(name, " ", info.Size(), info.ModTime().UnixNano())
	if afterOutsideContent(env) {
		makeHigh(a, locales.New("remote.outside"))
	}
	return nil
}

func (s *sandboxes) upload(ctx context.Context, env *tools.Env, in uploadInput) (tools.Result, error) {
	file, info, target, err := in.open(env)
	if err != nil {
		return tools.Result{}, err
	}
	defer file.Close()
	return s.use(ctx, local{env: env}, transferTime, func(m machines.Machine) (tools.Result, error) {
		return tools.Textf("Copied %s to %s in the sandbox (%d bytes).", in.Path, target, info.Size()), send(ctx, m, target, file, info.Size())
	})
}
