package artifacts

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/approvals"
	"remora/tools"
	"remora/tools/artifacts/storage"
)

type getInput struct {
	Name string `json:"name"`
	Path string `json:"path,omitempty" jsonschema:"where to put it; artifacts/<name> by default"`
	Send bool   `json:"send,omitempty" jsonschema:"also send it to the user"`
}

func (in getInput) path() string {
	if strings.HasSuffix(in.Path, "/") || in.Path == "." {
		return path.Join(in.Path, path.Base(in.Name))
	}
	return cmp.Or(in.Path, path.Join("artifacts", in.Name))
}

func (s *service) getArtifactTool() *tools.Tool {
	return tools.New(tools.Spec[getInput]{
		Name: "get_artifact", Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true,
		Description: "Copy one of this chat's artifacts into the workspace. It replaces no file.",
		Assess: func(_ context.Context, env *tools.Env, in getInput, a *tools.Assessment) (err error) {
			a.Subjects, err = env.Workspace.Names(in.path())
			return cmp.Or(storage.CheckName(in.Name), env.Workspace.CheckWrite(in.path()), err)
		},
		Run: s.get,
	})
}

func (s *service) get(ctx context.Context, env *tools.Env, in getInput) (tools.Result, error) {
	from, ok := visible(env.Workspace, in.Name)
	if !ok {
		return tools.Result{}, fmt.Errorf("%s: %w", in.Name, errHidden)
	}
	scratch, err := env.Workspace.Scratch()
	if err != nil {
		return tools.Result{}, err
	}
	defer os.RemoveAll(scratch)
	file, err := os.Create(filepath.Join(scratch, "artifact"))
	if err != nil {
		return tools.Result{}, err
	}
	sum := sha256.New()
	size, err := s.kept.Get(ctx, env.Chat, in.Name, io.MultiWriter(file, sum))
	if err == nil && env.Workspace.Hides() && hex.EncodeToString(sum.Sum(nil)) != from.Digest {
		err = errHidden
	}
	if err := errors.Join(err, file.Close()); err != nil {
		return tools.Result{}, fmt.Errorf("%s: %w", in.Name, err)
	}
	var placed string
	err = env.Publish(ctx, func() (err error) {
		placed, err = env.Workspace.Adopt(file.Name(), in.path())
		return err
	})
	result := tools.Textf("Copied it to %s (%s).", placed, humanize.Bytes(uint64(size)))
	if in.Send {
		result.Files = []tools.File{{Path: placed, AsDocument: true}}
	}
	return result, err
}
