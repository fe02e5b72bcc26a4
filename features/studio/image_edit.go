package studio

import (
	"context"
	"slices"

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
		Name: "image_edit", Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true, Programs: ffmpeg,
		Description: "Resize, crop, rotate, convert or otherwise edit a photo or picture. The result is a new file, upright and without location data. " +
			"Every parameter given applies. resize: width, height or scale; one side keeps the aspect. compress: quality or max_kb. " +
			"adjust: brightness, contrast and saturation are factors, 1 is unchanged. blur, sharpen: amount, 1 by default. " +
			"text: any language. watermark: text, or a logo in images. collage: input and images. sticker: a 512 px WebP.",
		Run: imageEdit,
	})
}

func imageEdit(ctx context.Context, env *tools.Env, in imageInput) (tools.Result, error) {
	steps := ordered(in.ImageStep, in.Operation, in.Steps)
	if len(steps) == 0 {
		return tools.Result{}, errNoSteps
	}
	job := mediajob.New(env)
	defer job.Close()
	source, to, err := mediajob.Prepare(ctx, env, job, in.Input, in.Output)
	if err != nil {
		return tools.Result{}, err
	}
	made, err := job.EditImage(ctx, source, steps, to.Format)
	if err != nil {
		return tools.Result{}, err
	}
	result, err := publish(ctx, env, made, to.Name(source.Name, label(len(steps), steps[0].Operation), made.Format), source)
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
	// A platform turns a photo into a JPEG of its own size, which would undo these.
	const keptSide = 1280
	undone := func(s media.ImageStep) bool {
		return s.Format != "" || s.MaxKB > 0 || s.Operation == "convert" || s.Operation == "compress" ||
			s.Operation == "resize" && max(made.Width, made.Height) > keptSide
	}
	sticker := func(s media.ImageStep) bool { return s.Operation == "sticker" }
	result.Files[0].AsDocument = made.Kind == media.Image && slices.ContainsFunc(steps, undone) && !slices.ContainsFunc(steps, sticker)
	return result, nil
}
