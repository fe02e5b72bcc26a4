package media

import (
	"cmp"
	"context"
	"reflect"

	"remora/approvals"
	"remora/media"
	"remora/tools"
)

type editInput struct {
	Input string `json:"input"`
	media.Step
	Steps  []media.Step `json:"steps,omitempty" max:"20" jsonschema:"several operations in order, in one encode"`
	Output string       `json:"output,omitempty"`
}

func init() {
	tools.Register(tools.Spec[editInput]{
		Name: "media_edit", Capability: capability, Risk: approvals.Low, Unlocked: true, Repeatable: true, Programs: ffmpeg,
		Description: "Edit a video, GIF or sound into a new file. trim: start, end or duration. " +
			"resize: width, height or scale; one side keeps the aspect. compress: quality or max_mb.",
		Run: mediaEdit,
	})
}

// ordered puts a call's own parameters among its steps: first if they name an
// operation, else last, where they are settings for the whole.
func ordered[S any](own S, operation string, steps []S) []S {
	switch {
	case operation != "":
		return append([]S{own}, steps...)
	case reflect.ValueOf(own).IsZero():
		return steps
	}
	return append(steps, own)
}

// label is the operation that a result is named after.
func label(steps int, first string) string {
	if steps > 1 {
		return "edit"
	}
	return cmp.Or(first, "edit")
}

func mediaEdit(ctx context.Context, env *tools.Env, in editInput) (tools.Result, error) {
	steps := ordered(in.Step, in.Operation, in.Steps)
	if len(steps) == 0 {
		return tools.Result{}, errNoSteps
	}
	to, err := aim(env, in.Output)
	if err != nil {
		return tools.Result{}, err
	}
	job := begin(env)
	defer job.Close()
	source, err := job.Open(ctx, in.Input)
	if err != nil {
		return tools.Result{}, err
	}
	made, err := job.Edit(ctx, source, steps, to.format)
	if err != nil {
		return tools.Result{}, err
	}
	return publish(ctx, env, made, to.name(source.Name, label(len(steps), steps[0].Operation), made.Format), source)
}
