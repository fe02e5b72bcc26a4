package studio

import (
	"context"
	"slices"

	"remora/media"
	"remora/store"
	"remora/tools"
	"remora/tools/mediajob"
)

// origin is how a clip was made from its Original. It is empty unless the clip is one of the person's recent results, and has not changed since.
type origin struct {
	edit
	steps []media.Step
}

func originOf(ctx context.Context, env *tools.Env, clip media.File) (found origin) {
	var record recentEdits
	_ = env.Records.Read(ctx, func(tx *store.Tx) { record, _ = recent.Get(tx, env.Run.Starter.ID) }) // without it, the clip is like any other
	for _, made := range record.Edits {
		if made.Result == clip.Name && made.Tool == editTool(clip.Kind) && made.Stamps[1] == env.Workspace.Stamp(clip.Name) {
			found = origin{made, decodeSteps[media.Step](made.Steps[made.Since:])}
		}
	}
	return found
}

// apply edits the clip or, where the steps would spoil the captions in its picture, makes it afresh from the original.
func (o origin) apply(ctx context.Context, job *media.Job, clip media.File, steps []media.Step, format string) ([]media.File, error) {
	if all := media.Recaption(o.steps, steps); all != nil && o.canRepeat(ctx, job) {
		if original, err := job.Open(ctx, o.Original); err == nil {
			return job.Edit(ctx, original, all, format)
		}
	}
	return job.Edit(ctx, clip, steps, format)
}

// canRepeat reports whether the files are still there. ffmpeg options of a request's own were approved for that request alone.
func (o origin) canRepeat(ctx context.Context, job *media.Job) bool {
	for _, step := range o.steps {
		others := slices.DeleteFunc([]string{step.Audio, step.Overlay}, func(path string) bool { return path == "" })
		if _, err := job.OpenAll(ctx, others); err != nil || len(step.ExtraArgs) > 0 {
			return false
		}
	}
	return job.Workspace.Stamp(o.Original) == o.Stamps[0]
}

// nextEdits leaves out the buttons for what the clip will have had once it has had some more steps.
func (o origin) nextEdits(steps []media.Step) mediajob.NextEdits {
	var done []string
	if steps = slices.Concat(o.steps, steps); media.Captioned(steps) {
		done = []string{"captions", "subtitles"}
	}
	if slices.ContainsFunc(steps, func(s media.Step) bool { return s.Operation == "short" }) {
		done = append(done, "short", "cut_pauses")
	}
	return func(env *tools.Env, path string, info media.Info) [][]store.Option {
		return editsBut(done, env, path, info)
	}
}
