package core

import (
	"cmp"
	"context"

	"remora/store"
	"remora/tools"
)

func init() {
	tools.Register(tools.Spec[struct{}]{
		Name: "todo_read", Capability: "core", Repeatable: true,
		Description: "Read this conversation's checklist.",
		Run: func(ctx context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
			list, err := checklist(ctx, env)
			return tools.Result{Text: cmp.Or(list.String(), "There is no checklist.")}, err
		},
	})
}

func checklist(ctx context.Context, env *tools.Env) (list store.Checklist, err error) {
	err = env.Records.Read(ctx, func(tx *store.Tx) { list, _ = store.Checklists.Get(tx, env.Conversation) })
	return list, err
}
