package artifacts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
	"remora/tools/artifacts/storage"
)

type saveInput struct {
	Path      string `json:"path,omitempty" jsonschema:"a workspace file"`
	Content   string `json:"content,omitempty" jsonschema:"text, in place of path"`
	Name      string `json:"name,omitempty" jsonschema:"the file's name by default"`
	Overwrite bool   `json:"overwrite,omitempty"`
}

func (s *service) saveArtifactTool() *tools.Tool {
	return tools.New(tools.Spec[saveInput]{
		Name: "save_artifact", Capability: capability, Risk: approvals.Low, Unlocked: true,
		Description: "Keep a copy of a file, or a text, as one of this chat's artifacts.",
		Assess:      s.assessSave, Run: s.save,
	})
}

func (in saveInput) name() string {
	if in.Name == "" && in.Path != "" {
		return filepath.Base(in.Path)
	}
	return in.Name
}

func (s *service) assessSave(ctx context.Context, env *tools.Env, in saveInput, a *tools.Assessment) (err error) {
	if (in.Path == "") == (in.Content == "") || in.name() == "" {
		return errors.New("give either path, or content and a name")
	}
	if in.Path != "" {
		if a.Subjects, err = env.Workspace.Names(in.Path); err != nil {
			return err
		}
	}
	if err := storage.CheckName(in.name()); err != nil || !in.Overwrite {
		return err
	}
	old, err := s.taken(ctx, env, in.name())
	a.Basis = "new"
	if old == nil {
		return err
	}
	if _, ok := visible(env.Workspace, old.Name); !ok {
		return fmt.Errorf("this chat's profile does not allow replacing %q; choose another name", old.Name)
	}
	a.Risk, a.AlwaysAsks, a.Basis = approvals.Medium, true, fmt.Sprint(old.Size, old.Saved.UnixNano())
	a.Title, a.Reason = locales.New("artifacts.replace").Code("Name", old.Name), locales.New("artifacts.replaces")
	a.Preview = cmp.Or(in.Content, in.Path)
	return nil
}

// taken returns the artifact that has a name, if any.
func (s *service) taken(ctx context.Context, env *tools.Env, name string) (*storage.Artifact, error) {
	similar, err := s.kept.List(ctx, env.Chat, name)
	if err != nil || len(similar) == 0 || similar[0].Name != name {
		return nil, err
	}
	return &similar[0], nil
}

func (s *service) save(ctx context.Context, env *tools.Env, in saveInput) (tools.Result, error) {
	content := io.NewSectionReader(strings.NewReader(in.Content), 0, int64(len(in.Content)))
	from := origin{Marks: env.Workspace.Marks()}
	if in.Path != "" {
		file, info, err := env.Workspace.OpenInfo(in.Path)
		if err != nil {
			return tools.Result{}, err
		}
		defer file.Close()
		content = io.NewSectionReader(file, 0, info.Size())
		if from.Paths, err = env.Workspace.Names(in.Path); err != nil {
			return tools.Result{}, err
		}
	}
	name := in.name()
	if env.Workspace.Denies(name) {
		return tools.Result{}, fmt.Errorf("this chat's profile does not allow the name %q", name)
	}
	if !in.Overwrite {
		if old, err := s.taken(ctx, env, name); err != nil {
			return tools.Result{}, err
		} else if old != nil {
			return tools.Result{}, fmt.Errorf("there is already an artifact %q; choose another name, or set overwrite", name)
		}
	}
	if s.kept.Local() {
		if err := env.Workspace.Room(content.Size()); err != nil {
			return tools.Result{}, err
		}
	}
	if err := s.kept.Put(ctx, env.Chat, name, content); err != nil {
		return tools.Result{}, err
	}
	sum := sha256.New()
	if _, err := io.Copy(sum, io.NewSectionReader(content, 0, content.Size())); err != nil {
		return tools.Result{}, err
	}
	from.Size, from.Digest = content.Size(), hex.EncodeToString(sum.Sum(nil))
	return tools.Textf("Saved the artifact %s (%s).", name, humanize.Bytes(uint64(content.Size()))), from.save(env.Workspace, name)
}
