// Package studio holds the tools that edit pictures, video and sound.
package studio

import (
	"context"
	"errors"
	"reflect"

	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
)

const capability = "media"

var ffmpeg = []string{"ffmpeg", "ffprobe"}

func publish(ctx context.Context, env *tools.Env, made media.File, path string, inputs ...media.File) (tools.Result, error) {
	next, _ := env.Services[reflect.TypeFor[mediajob.NextEdits]()].(mediajob.NextEdits)
	return next.Publish(ctx, env, made, path, inputs...)
}

var errNoSteps = errors.New("give an operation, or steps")
