package media

import (
	"context"
	"slices"

	"remora/approvals"
	"remora/media"
	"remora/tools"
)

type imageInput struct {
	Input string `json:"input"`
	media.ImageStep
	Steps  []media.ImageStep `json:"steps,omitempty" max:"20" jsonschema:"several operations in order"`
	Output string            `json:"output,omitempty"`
}

func init() {
	tools.Register(tools.Spec[imageInput]{
		Name: "image_edit", Capability: capability, Risk: approvals.Low, Unlocked: true, Repeatable: true, Programs: ffmpeg,
		Description: "Edit a picture into a new file, upright and without location data. " +
			"resize: width, height or scale; one side keeps the aspect. crop. rotate. convert: format.",
		Run: imageEdit,
	})
}

func imageEdit(ctx context.Context, env *tools.Env, in imageInput) (tools.Result, error) {
	steps := ordered(in.ImageStep, in.Operation, in.Steps)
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
	made, err := job.EditImage(ctx, source, steps, to.format)
	if err != nil {
		return tools.Result{}, err
	}
	result, err := publish(ctx, env, made, to.name(source.Name, label(len(steps), steps[0].Operation), made.Format), source)
	if err != nil {
		return result, err
	}
	// A platform turns a photo into a JPEG of its own size, which would undo these.
	exact := func(s media.ImageStep) bool { return s.Format != "" || s.Operation == "convert" }
	const keptSide = 1280
	sized := func(s media.ImageStep) bool {
		return s.Operation == "resize" && max(made.Width, made.Height) > keptSide
	}
	result.Files[0].AsDocument = made.Kind == media.Image && (slices.ContainsFunc(steps, exact) || slices.ContainsFunc(steps, sized))
	return result, nil
}
