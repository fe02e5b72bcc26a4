package fs

import (
	"context"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
	"remora/tools/fs/place"
)

func init() {
	tools.Register(tools.Spec[pathInput]{
		Name: "mkdir", Capability: "fs", Risk: approvals.Low, Repeatable: true,
		Description: "Make a folder, with its parents.",
		Assess: func(_ context.Context, env *tools.Env, in pathInput, a *tools.Assessment) error {
			target, err := locate(env, in.Path, a)
			a.Title, a.Grant, a.Replaces = locales.New("fs.mkdir").Code("Path", target), editGrant, []string{target}
			return err
		},
		Run: mkdir,
	})
}

func mkdir(_ context.Context, env *tools.Env, in pathInput) (tools.Result, error) {
	dir, err := place.Open(env.Workspace, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	defer dir.Root.Close()
	return tools.Textf("Made %s/.", dir), dir.MakeFolder()
}
