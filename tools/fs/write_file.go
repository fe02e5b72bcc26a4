package fs

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/approvals"
	"remora/internal/chat"
	"remora/tools"
	"remora/tools/fs/place"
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
		result.Text += "\n" + howToFinish(rel, in.Content)
	}
	return change.save(ctx, env, rel, result)
}

// destination is the path itself, unless the start of a cut-off file would replace what is there.
func (in writeInput) destination(env *tools.Env) string {
	if !in.Partial || in.Append {
		return in.Path
	}
	free, err := place.Open(env.Workspace, in.Path)
	if err != nil {
		return in.Path
	}
	defer free.Root.Close()
	ext := filepath.Ext(free.Rel)
	stem := strings.TrimSuffix(free.Rel, ext)
	for n := 2; free.Exists(); n++ {
		free.Rel = fmt.Sprintf("%s-%d%s", stem, n, ext)
	}
	return free.Rel
}

// howToFinish tells a model whose call was cut off how to write the rest of the file.
func howToFinish(path, saved string) string {
	lines := strings.Split(strings.TrimRight(saved, "\r\n"), "\n")
	return fmt.Sprintf("Your call was cut off, so only its first %d lines are saved, in %s. They end with:\n%s\n"+
		"Write the rest, in smaller pieces, with write_file {\"path\": %q, \"append\": true, \"content\": …}.",
		len(lines), path, chat.Clip(lines[len(lines)-1], 300), path)
}
