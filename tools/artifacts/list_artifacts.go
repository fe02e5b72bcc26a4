package artifacts

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/tools"
	"remora/tools/artifacts/storage"
)

const mostListed = 100

type listInput struct {
	Prefix string `json:"prefix,omitempty" jsonschema:"the start of the names"`
	Offset int    `json:"offset,omitempty" min:"0"`
}

func (s *service) listArtifactsTool() *tools.Tool {
	return tools.New(tools.Spec[listInput]{
		Name: "list_artifacts", Capability: capability, Repeatable: true,
		Description: "List this chat's artifacts, newest first.",
		Run:         s.list,
	})
}

func (s *service) list(ctx context.Context, env *tools.Env, in listInput) (tools.Result, error) {
	all, err := s.kept.List(ctx, env.Chat, in.Prefix)
	total := len(all)
	all = slices.DeleteFunc(all, func(a storage.Artifact) bool {
		from, ok := visible(env.Workspace, a.Name)
		return !ok || env.Workspace.Hides() && from.Size != a.Size
	})
	slices.SortStableFunc(all, func(a, b storage.Artifact) int { return b.Saved.Compare(a.Saved) })
	zone, _ := env.Zone()
	lines := []string{fmt.Sprintf("Artifacts: %d", len(all))}
	for i, artifact := range all[min(in.Offset, len(all)):] {
		if i == mostListed {
			lines = append(lines, fmt.Sprintf("Go on with offset %d.", in.Offset+i))
			break
		}
		saved := artifact.Saved.In(zone).Format("2006-01-02 15:04 MST")
		lines = append(lines, fmt.Sprintf("%s (%s, %s)", artifact.Name, humanize.Bytes(uint64(artifact.Size)), saved))
	}
	// With a prefix, the count would spell out hidden names.
	if hidden := total - len(all); hidden > 0 && in.Prefix == "" {
		lines = append(lines, fmt.Sprintf("This chat's profile hides %d more.", hidden))
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, err
}
