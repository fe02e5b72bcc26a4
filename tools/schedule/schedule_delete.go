package schedule

import (
	"context"

	"remora/approvals"
	"remora/internal/agenda"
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
			a.Title = locales.New("schedule.confirm_delete").Nest("What", agenda.What(job))
			return err
		},
		Run: func(ctx context.Context, env *tools.Env, in deleteInput) (tools.Result, error) {
			job, err := editable(ctx, env, in.ID)
			if err != nil {
				return tools.Result{}, err
			}
			return tools.Result{Text: "Deleted: " + agenda.What(job).Error(), Commit: func(tx *store.Tx) { store.Unplan(tx, in.ID) }}, nil
		},
	})
}

func editable(ctx context.Context, env *tools.Env, id string) (job store.Schedule, err error) {
	err = env.Records.View(ctx, func(tx *store.Tx) (err error) {
		job, err = agenda.Editable(tx, id, env.Run.Starter)
		return err
	})
	return job, err
}
