package fs

import (
	"context"
	"errors"
	"path/filepath"
	"strings"

	"remora/approvals"
	"remora/internal/workspace"
	"remora/locales"
	"remora/tools"
	"remora/tools/fs/place"
)

// pathsShown is how many of a folder's paths fit a card.
const pathsShown = 15

func init() {
	tools.Register(tools.Spec[pathInput]{
		Name: "delete_file", Capability: "fs", Core: true, Risk: approvals.Medium,
		Description: "Delete a file or folder.",
		Assess:      assessDelete, Run: deleteFile,
	})
}

// deletable resolves the folders on a path but not its last name, so that a link goes and its target stays.
func deletable(env *tools.Env, path string) (string, error) {
	rel, err := env.Workspace.Resolve(path)
	if err != nil {
		return "", err
	}
	if rel == "." {
		return "", errors.New("the workspace itself cannot be deleted; name the files or folders in it")
	}
	dir, err := env.Workspace.Real(filepath.Dir(rel))
	return filepath.Join(dir, filepath.Base(rel)), err
}

func assessDelete(ctx context.Context, env *tools.Env, in pathInput, a *tools.Assessment) error {
	rel, err := deletable(env, in.Path)
	if err != nil {
		return err
	}
	survey, err := env.Workspace.Survey(ctx, env.Run.Root(), rel)
	if err != nil {
		return err
	}
	a.Title, a.Basis = locales.New("fs.delete").Code("Path", rel), survey.Version
	a.Stores, a.Removes = false, []string{rel}
	for _, path := range survey.Paths {
		a.Subjects = append(a.Subjects, strings.TrimSuffix(path, "/"))
	}
	if inside := survey.Paths[1:]; len(inside) > 0 {
		a.Title = locales.New("fs.delete_folder").Code("Path", rel).Count(len(inside))
		a.Preview = strings.Join(inside[:min(len(inside), pathsShown)], "\n")
		if len(inside) > pathsShown {
			a.Preview += "\n…"
		}
	}
	if !survey.Made {
		a.Risk, a.Reason = approvals.High, locales.New("fs.not_made")
	}
	for _, path := range survey.Uncovered[:min(len(survey.Uncovered), 3)] {
		a.Warnings = append(a.Warnings, locales.New("fs.for_good").Code("Path", path))
	}
	if len(survey.Uncovered) > 0 {
		a.Warnings = append(a.Warnings, workspace.Caveat())
	}
	return nil
}

func deleteFile(_ context.Context, env *tools.Env, in pathInput) (tools.Result, error) {
	rel, err := deletable(env, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	target, err := place.Open(env.Workspace, rel)
	if err != nil {
		return tools.Result{}, err
	}
	defer target.Root.Close()
	return tools.Textf("Deleted %s.", target), target.Remove()
}
