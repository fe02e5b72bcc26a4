package fs

import (
	"context"
	"errors"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/approvals"
	"remora/tools"
)

type writeInput struct {
	Path string `json:"path"`
	// Append comes before the content, so that a call which is cut off has already said it.
	Append  bool   `json:"append,omitempty"`
	Content string `json:"content"`
	Partial bool   `json:"partial,omitempty" jsonschema:"set by the system"`
}

func init() {
	tools.Register(tools.Spec[writeInput]{
		Name: "write_file", Aliases: []string{"create_file"}, Capability: "fs", Core: true, Risk: approvals.Low,
		Description: "Create or replace a text file, or add to its end with append.",
		Assess: func(ctx context.Context, env *tools.Env, in writeInput, a *tools.Assessment) error {
			in.Path = in.destination(env)
			change, err := planWrite(env, in)
			if err != nil {
				return err
			}
			a.Repeatable = !in.Append && !in.Partial
			return change.assess(ctx, env, in.Path, a)
		},
		Run: writeFile,
	})
}

func planWrite(env *tools.Env, in writeInput) (rewrite, error) {
	if strings.HasSuffix(in.Path, "/") {
		return rewrite{}, errors.New("the path must name a file; mkdir makes a folder")
	}
	doc, err := loadDocument(env.Workspace, in.Path)
	_, binary := errors.AsType[binaryError](err)
	change := rewrite{before: doc.text, after: plainEndings.Replace(in.Content), content: []byte(in.Content)}
	switch {
	case errors.Is(err, errMissing), !in.Append && binary:
		return change, nil
	case err != nil || !in.Append:
		return change, err
	}
	change.after = doc.text + change.after
	change.content, err = doc.encode(change.after)
	return change, err
}

func writeFile(ctx context.Context, env *tools.Env, in writeInput) (tools.Result, error) {
	in.Path = in.destination(env)
	change, err := planWrite(env, in)
	if err != nil {
		return tools.Result{}, err
	}
	rel, _ := env.Workspace.Resolve(in.Path)
	size := humanize.Bytes(uint64(len(change.content)))
	result := tools.Textf("Wrote %s (%s).", rel, size)
	if in.Append {
		result = tools.Textf("Appended to %s (now %s).", rel, size)
	}
	if in.Partial {
		result.Text += "\n" + goOn(rel, in.Content)
	}
	return change.save(ctx, env, rel, result)
}
