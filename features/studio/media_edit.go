package studio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/sandbox"
	"remora/locales"
	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
)

type editInput struct {
	Input string `json:"input" jsonschema:"the file's path"`
	media.Step
	Steps  []media.Step `json:"steps,omitempty" max:"20" jsonschema:"several operations in order, in one encode"`
	Output string       `json:"output,omitempty"`
}

func mediaEditTool() *tools.Tool {
	return tools.New(tools.Spec[editInput]{
		Name: "media_edit", Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Repeatable: true, Programs: mediajob.FFmpeg,
		Answers: true,
		Description: "Cut, convert, speed up, mute or otherwise edit a video, GIF or sound, or take a video's sound out as a file. The result is a new file. " +
			"Every parameter given applies, so one call can trim, resize and fade. " + media.Hints(),
		Assess: assessEdit, Run: mediajob.Run(mediaEdit),
	})
}

func assessEdit(_ context.Context, env *tools.Env, in editInput, a *tools.Assessment) error {
	if slices.ContainsFunc(allSteps(in.Step, in.Operation, in.Steps), func(s media.Step) bool { return len(s.ExtraArgs) > 0 }) {
		a.Risk, a.Reason = approvals.Medium, locales.New("media.own_options")
		// A filter can read any file that ffmpeg can.
		if env.Sandbox.Kind() == sandbox.None {
			if env.Workspace.Ruled() {
				return errors.New("extra_args cannot be used here: with no sandbox they would not keep to the file rules")
			}
			a.Risk, a.Warnings = approvals.High, []locales.Text{locales.New("exec.not_sandboxed")}
		}
	}
	return nil
}

// allSteps puts a call's own parameters among its steps: first if they name an
// operation, else last, where they are settings for the whole.
func allSteps[S any, O ~string](own S, operation O, steps []S) []S {
	switch {
	case operation != "":
		return append([]S{own}, steps...)
	case reflect.ValueOf(own).IsZero():
		return steps
	}
	return append(steps, own)
}

// startEdit checks that a call has steps and a place for its result, and opens its input.
func startEdit(ctx context.Context, env *tools.Env, job *media.Job, steps int, input, output string) (source media.File, to mediajob.Target, err error) {
	if steps == 0 {
		return source, to, errors.New("give an operation, or steps")
	}
	if to, err = mediajob.CheckOutput(env, output); err == nil {
		source, err = job.Open(ctx, input)
	}
	return source, to, err
}

// resultLabel is the operation that a result is named after.
func resultLabel[O ~string](steps int, first O) string {
	if steps > 1 {
		return "edit"
	}
	return cmp.Or(string(first), "edit")
}

func mediaEdit(ctx context.Context, env *tools.Env, job *media.Job, in editInput) (tools.Result, error) {
	steps := allSteps(in.Step, in.Operation, in.Steps)
	source, to, err := startEdit(ctx, env, job, len(steps), in.Input, in.Output)
	if err != nil {
		return tools.Result{}, err
	}
	before := originOf(ctx, env, source)
	made, err := before.apply(ctx, job, source, steps, to.Format)
	if err != nil {
		return tools.Result{}, err
	}
	label := resultLabel(len(steps), steps[0].Operation)
	if len(steps) == 1 {
		label = cmp.Or(steps[0].Preset, label)
	}
	path := to.Name(source.Name, label, made[0].Format)
	switch {
	case len(made) > 1:
		return publishFrames(ctx, env, made, path)
	case made[0].Kind == media.Image:
		// A picture of a clip does not stand in for the clip.
		return publish(ctx, env, made[0], path)
	}
	result, err := before.nextEdits(steps).Publish(ctx, env, made[0], path, source)
	if err != nil {
		return result, err
	}
	for _, step := range steps {
		result.Files[0].Round = result.Files[0].Round || step.Operation == "round"
		for _, path := range []string{step.Audio, step.Overlay} {
			if name, err := env.Workspace.Resolve(path); err == nil && path != "" {
				result.Consumed = append(result.Consumed, name)
			}
		}
	}
	steps[len(steps)-1].Format = cmp.Or(to.Format, steps[len(steps)-1].Format)
	result.Commit = remember(env, "media_edit", source, steps, result.Files[0].Path)
	return result, nil
}

// publishFrames numbers the frames in a folder named after path, and sends one album of them.
func publishFrames(ctx context.Context, env *tools.Env, frames []media.File, path string) (tools.Result, error) {
	const album = 10
	folder := strings.TrimSuffix(path, filepath.Ext(path))
	var result tools.Result
	var names []string
	err := env.Publish(ctx, func() error {
		for i, frame := range frames {
			name, err := env.Workspace.Adopt(frame.Path, filepath.Join(folder, fmt.Sprintf("%03d.%s", i+1, frame.Format)))
			if err != nil {
				return err
			}
			names = append(names, filepath.Base(name))
			if i < album {
				result.Files = append(result.Files, tools.File{Path: name, Album: true, Sample: true})
			}
		}
		return nil
	})
	if err != nil {
		return tools.Result{}, err
	}
	result.Text = fmt.Sprintf("Saved %d frames in %s/: %s to %s.", len(frames), folder, names[0], names[len(names)-1])
	return mediajob.WithLosses(env, result, frames[0]), nil
}
