package memory

import (
	"context"
	"fmt"
	"strings"

	"remora/store"
	"remora/tools"
)

type listInput struct {
	Offset int `json:"offset,omitempty" min:"0" jsonschema:"notes to skip"`
}

func init() {
	tools.Register(tools.Spec[listInput]{
		Name: "memory_list", Capability: "memory", Repeatable: true,
		Description: "List this chat's saved notes, newest first.",
		Run: func(ctx context.Context, env *tools.Env, in listInput) (tools.Result, error) {
			return list(ctx, env, in.Offset, 50)
		},
	})
}

func list(ctx context.Context, env *tools.Env, offset, limit int) (tools.Result, error) {
	var ids []uint64
	var lines []string
	err := env.Records.Read(ctx, func(tx *store.Tx) {
		ids = noteIDs(tx)
		ids = ids[min(offset, len(ids)):]
		for _, id := range ids[:min(limit, len(ids))] {
			note, _ := Notes.Get(tx, "", id)
			lines = append(lines, describe(env, numberedNote{Note: note, id: id}))
		}
	})
	if len(ids) == 0 {
		return tools.Textf("No notes."), err
	} else if len(ids) > limit {
		lines = append(lines, fmt.Sprintf("(%d more: memory_list with offset %d)", len(ids)-limit, offset+limit))
	}
	return tools.Result{Text: strings.Join(lines, "\n")}, err
}
