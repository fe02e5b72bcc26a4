package studio

import (
	"context"

	"remora/approvals"
	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
)

type imageInput struct {
	Input string `json:"input" jsonschema:"the file's path"`
	media.ImageStep
	Steps  []media.ImageStep `json:"steps,omitempty" max:"20" jsonschema:"several operations in order"`
	Output string            `json:"output,omitempty"`
}

func imageEditTool() *tools.Tool {
	return tools.New(tools.Spec[imageInput]{
		Name: "image_edit", Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true, Programs: mediajob.FFmpeg,
		Description: "Resize, crop, rotate, convert or otherwise edit a photo or picture. The result is a new file, upright and without location data. " +
			"Every parameter given applies. " + media.ImageHints(),
		Run: mediajob.Run(imageEdit),
	})
}

func imageEdit(ctx context.Context, env *tools.Env, job *media.Job, in imageInput) (tools.Result, error) {
	steps := allSteps(in.ImageStep, in.Operation, in.Steps)
	source, to, err := startEdit(ctx, env, job, len(steps), in.Input, in.Output)
	if err != nil {
		return tools.Result{}, err
	}
	made, err := job.EditImage(ctx, source, steps, to.Format)
	if err != nil {
		return tools.Result{}, err
	}
	result, err := publish(ctx, env, made, to.Name(source.Name, resultLabel(len(steps), steps[0].Operation), made.Format), source)
	if err != nil {
		return result, err
	}
	for _, step := range steps {
		for _, path := range step.Images {
			if name, err := env.Workspace.Resolve(path); err == nil {
				result.Consumed = append(result.Consumed, name)
			}
		}
	}
	result.Files[0].AsDocument = media.AsDocument(made, steps)
	return result, nil
}
