// Package studio edits pictures, video and sound: by tools that the model calls, and by buttons
// that need no model. A press becomes an ordinary tool call, so it passes the gate and enters the
// history. The operations themselves, each with its button, are listed in package media.
package studio

import (
	"context"

	"remora/internal/doctor"
	"remora/internal/sandbox"
	"remora/media"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/tools"
	"remora/tools/mediajob"
)

const capability = "media"

// New returns the editing tools, and the buttons that answer a file sent with no words.
func New(box *sandbox.Sandbox) engine.Feature {
	return engine.Feature{
		Bundle: tools.Bundle{
			Tools: []*tools.Tool{mediaInfoTool(), mediaEditTool(), imageEditTool(), mediaConcatTool(), mediaFromImagesTool(), ocrImageTool()},
			Checks: []doctor.Check{{
				Name: "ffmpeg's libraries",
				Run:  func(ctx context.Context) (string, error) { return checkFFmpeg(ctx, box) },
			}},
		},
		GuestTools: []string{"@" + capability},
		Shortcuts:  []inbox.Shortcut{{Wants: onlyFiles, Handle: offerMenu}},
		Actions:    map[string]inbox.Handler{action: handlePress},
	}
}

// publish moves a result into the workspace, and has it sent with the buttons for its next edits.
func publish(ctx context.Context, env *tools.Env, made media.File, path string, inputs ...media.File) (tools.Result, error) {
	return mediajob.NextEdits(NextEdits).Publish(ctx, env, made, path, inputs...)
}
