package fs

import (
	"context"
	"errors"
	"strings"

	"github.com/aymanbagabas/go-udiff"

	"remora/locales"
	"remora/tools"
	"remora/tools/fs/syntax"
)

// editGrant lets one "Allow for this task" cover all the tools that write.
var editGrant = tools.Grant{Needs: []string{"edit"}, Scope: locales.New("fs.scope_edit")}

var errMissing = locales.New("workspace.missing")

// rewrite is a change to one file, worked out but not yet made.
type rewrite struct {
	before, after string
	content       []byte
}

func (r rewrite) diff(path string) string { return udiff.Unified(path, path, r.before, r.after) }

// assess draws the card for a rewrite of path, and ties the approval to the file as it is now.
func (r rewrite) assess(ctx context.Context, env *tools.Env, path string, a *tools.Assessment) error {
	target, err := locate(env, path, a)
	if err != nil {
		return err
	}
	// The title names the file, so the diff's own heading would only take up a phone's lines.
	_, a.Preview, _ = strings.Cut(r.diff("file"), "+++ file\n")
	a.PreviewLanguage, a.Grant, a.Replaces = "diff", editGrant, []string{target}
	survey, err := env.Workspace.Survey(ctx, "", target)
	if errors.Is(err, errMissing) {
		a.Title, a.Basis = locales.New("fs.create").Code("Path", target), "new "+target
		return nil
	}
	a.Title, a.Basis = locales.New("fs.edit").Code("Path", target), survey.Version
	if r.before == "" {
		a.Title = locales.New("fs.replace").Code("Path", target)
	}
	return err
}

// save writes the change, and adds the file's syntax errors to the result, which saves the model a run.
func (r rewrite) save(ctx context.Context, env *tools.Env, rel string, result tools.Result) (tools.Result, error) {
	if err := env.Workspace.Write(rel, r.content); err != nil {
		return tools.Result{}, err
	}
	result.Text += syntax.Note(ctx, env.Sandbox, env.Workspace, rel)
	return result, nil
}
