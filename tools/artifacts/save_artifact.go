package artifacts

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/approvals"
	"remora/internal/artifacts"
	"remora/locales"
	"remora/tools"
)

type saveInput struct {
	Path      string `json:"path,omitempty" jsonschema:"a workspace file"`
	Content   string `json:"content,omitempty" jsonschema:"text, in place of path"`
	Name      string `json:"name,omitempty" jsonschema:"the file's name by default"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

func init() {
	tools.Register(tools.Spec[saveInput]{
		Name: "save_artifact", Capability: capability, Risk: approvals.Low, Unlocked: true,
		Description: "Keep a copy of a file, or a text, as one of this chat's artifacts.",
		Assess:      assessSave, Run: save,
	})
}

func (in saveInput) name() string {
	if in.Name == "" && in.Path != "" {
		return filepath.Base(in.Path)
	}
	return in.Name
}

func assessSave(_ context.Context, env *tools.Env, in saveInput, a *tools.Assessment) (err error) {
	if (in.Path == "") == (in.Content == "") || in.name() == "" {
		return errors.New("give either path, or content and a name")
	}
	if in.Overwrite {
		a.Risk, a.Reason, a.Repeatable = approvals.Medium, locales.New("artifacts.replaces"), true
	}
	if in.Path != "" {
		if a.Subjects, err = env.Workspace.Names(in.Path); err != nil {
			return err
		}
	}
	return artifacts.CheckName(in.name())
}

func save(ctx context.Context, env *tools.Env, in saveInput) (tools.Result, error) {
	content := io.NewSectionReader(strings.NewReader(in.Content), 0, int64(len(in.Content)))
	if in.Path != "" {
		file, err := env.Workspace.Open(in.Path)
		if err != nil {
			return tools.Result{}, err
		}
		defer file.Close()
		info, err := file.Stat()
		if err != nil {
			return tools.Result{}, err
		}
		content = io.NewSectionReader(file, 0, info.Size())
	}
	name := in.name()
	if !in.Overwrite {
		similar, err := kept(env).List(ctx, env.Chat, name)
		if err != nil {
			return tools.Result{}, err
		}
		if len(similar) > 0 && similar[0].Name == name {
			return tools.Result{}, fmt.Errorf("there is already an artifact %q; choose another name, or set overwrite", name)
		}
	}
	if kept(env).Local() {
		if err := env.Workspace.Room(content.Size()); err != nil {
			return tools.Result{}, err
		}
	}
	err := kept(env).Put(ctx, env.Chat, name, content)
	return tools.Textf("Saved the artifact %s (%s).", name, humanize.Bytes(uint64(content.Size()))), err
}
