package mediajob

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"remora/internal/workspace"
	"remora/media"
	"remora/store"
	"remora/tools"
)

// NextEdits returns the buttons to put under a result. With nil there are none.
type NextEdits func(ws *workspace.Workspace, language, path string, info media.Info) [][]store.Option

// Target is where a result goes.
type Target struct {
	// Path is empty when the result is named after its input.
	Path string
	// Format is what path's extension asks for.
	Format string
}

// CheckOutput checks an output path before any work is spent on it.
func CheckOutput(env *tools.Env, output string) (Target, error) {
	if output == "" {
		return Target{}, nil
	}
	path, err := env.Workspace.Resolve(output)
	if strings.HasSuffix(output, "/") || path == "." {
		path += "/"
	}
	return Target{path, media.FormatOf(output)}, err
}

// Prepare checks where a result will go, and opens the input.
func Prepare(ctx context.Context, env *tools.Env, job *media.Job, input, output string) (media.File, Target, error) {
	to, err := CheckOutput(env, output)
	if err != nil {
		return media.File{}, to, err
	}
	source, err := job.Open(ctx, input)
	return source, to, err
}

// Name returns the result's path: by default "<input>.<operation>.<ext>".
func (t Target) Name(input, operation, format string) string {
	const longestStem = 150 // bytes; edits of edits keep adding to it
	stem := strings.TrimSuffix(filepath.Base(input), filepath.Ext(input))
	base := strings.ToValidUTF8(stem[:min(len(stem), longestStem)], "") + "." + operation + "." + format
	switch {
	case t.Path == "":
		return filepath.Join(filepath.Dir(input), base)
	case strings.HasSuffix(t.Path, "/"):
		return filepath.Join(t.Path, base)
	case t.Format == "":
		return t.Path + "." + format
	}
	return t.Path
}

// Publish moves a result into the workspace, beside any file that has its name.
func (next NextEdits) Publish(ctx context.Context, env *tools.Env, made media.File, path string, inputs ...media.File) (tools.Result, error) {
	err := env.Publish(ctx, func() (err error) {
		path, err = env.Workspace.Adopt(made.Path, path)
		return err
	})
	if err != nil {
		return tools.Result{}, err
	}
	result := tools.Result{
		Text:  fmt.Sprintf("Made %s (%s).\nIt is sent to the user unless a later step builds on it.", path, made.Info),
		Files: []tools.File{{Path: path}},
	}
	if next != nil {
		result.Files[0].Choices = next(env.Workspace, env.Settings.Language, path, made.Info)
	}
	for _, input := range inputs {
		result.Consumed = append(result.Consumed, input.Name)
	}
	return WithLosses(env, result, made), nil
}

// WithLosses tells the model, or whoever pressed a button, what a file lacks.
func WithLosses(env *tools.Env, result tools.Result, made media.File) tools.Result {
	if lost := made.Lost(); !lost.IsZero() {
		result.Text += "\n" + lost.Error()
		result.Say = lost.Markdown(env.Settings.Language)
	}
	return result
}
