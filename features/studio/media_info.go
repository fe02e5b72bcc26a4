package studio

import (
	"context"

	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
)

type infoInput struct {
	Path string `json:"path"`
}

func mediaInfoTool() *tools.Tool {
	return tools.New(tools.Spec[infoInput]{
		Name: "media_info", Capability: capability, Repeatable: true, Programs: mediajob.FFmpeg,
		Description: "Describe a picture, video or sound: duration, displayed size, fps, codecs, bitrate.",
		Run:         mediajob.Run(mediaInfo),
	})
}

func mediaInfo(ctx context.Context, _ *tools.Env, job *media.Job, in infoInput) (tools.Result, error) {
	file, err := job.Open(ctx, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	return tools.Textf("%s: %s", file.Name, file.Info), file.Check()
}
