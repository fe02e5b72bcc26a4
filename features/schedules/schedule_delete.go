package schedules

import (
	"context"

	"remora/approvals"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

type deleteInput struct {
	ID string `json:"id" jsonschema:"from schedule_list"`
}

func init() {
	tools.Register(tools.Spec[deleteInput]{
		Name: "schedule_delete", Capability: "schedule", Risk: approvals.Low, Repeatable: true, Unlocked: true,
		Description: "Delete a schedule.",
		Assess: func(ctx context.Context, env *tools.Env, in deleteInput, a *tools.Assessment) error {
			job, err := editable(ctx, env, in.ID)
			a.Title = locales.New("schedule.confirm_delete").Nest("What", What(job))
			return err
		},
		Run: func(ctx context.Context, env *tools.Env, in deleteInput) (tools.Result, error) {
			job, err := editable(ctx, env, in.ID)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.Result{Text: "Deleted: " + What(job).Error(), Commit: func(tx *store.Tx) { Unplan(tx, in.ID) }}, nil
		},
	})
}

func editable(ctx context.Context, env *tools.Env, id string) (job Schedule, err error) {
	err = env.Records.View(ctx, func(tx *store.Tx) (err error) {
		job, err = Editable(tx, id, env.Run.Starter)
		return err
	})
	return job, err
}
