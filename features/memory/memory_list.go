package memory

import (
	"cmp"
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
	var lines []string
	err := env.Records.Read(ctx, func(tx *store.Tx) {
		index := readIndex(tx)
		index = index[min(offset, len(index)):]
		for _, entry := range index[:min(limit, len(index))] {
			note, _ := Notes.Get(tx, "", entry.id)
			lines = append(lines, describe(env, numberedNote{Note: note, id: entry.id}))
		}
		if len(index) > limit {
			lines = append(lines, fmt.Sprintf("(%d more: memory_list with offset %d)", len(index)-limit, offset+limit))
		}
	})
	return tools.Result{Text: cmp.Or(strings.Join(lines, "\n"), "No notes.")}, err
}
