package memory

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"remora/approvals"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

type deleteInput struct {
	ID string `json:"id" jsonschema:"the note's #"`
}

func init() {
	tools.Register(tools.Spec[deleteInput]{
		Name: "memory_delete", Capability: "memory", Risk: approvals.Low, Repeatable: true, Unlocked: true,
		Description: "Delete a saved note.",
		Assess: func(ctx context.Context, env *tools.Env, in deleteInput, a *tools.Assessment) error {
			// Run reports a missing note, so that a call can be assessed without one.
			if note, err := in.find(ctx, env); err == nil {
				a.Title, a.Preview = locales.New("memory.delete_title"), note.Text
			}
			return nil
		},
		Run: func(ctx context.Context, env *tools.Env, in deleteInput) (tools.Result, error) {
			note, err := in.find(ctx, env)
			return tools.Result{Text: "Deleted: " + note.Text, Commit: func(tx *store.Tx) { DeleteNote(tx, note.id) }}, err
		},
	})
}

func (in deleteInput) find(ctx context.Context, env *tools.Env) (note numberedNote, err error) {
	note.id, _ = strconv.ParseUint(strings.Trim(in.ID, "# "), 10, 64)
	err = env.Records.View(ctx, func(tx *store.Tx) error {
		var ok bool
		if note.Note, ok = Notes.Get(tx, "", note.id); !ok {
			return fmt.Errorf("there is no note %q; memory_list gives their numbers", in.ID)
		} else if !note.MayDelete(env.Run.Starter, env.Settings) {
			return locales.New("memory.not_yours")
		}
		return nil
	})
	return note, err
}
