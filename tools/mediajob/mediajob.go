// Package mediajob starts work on pictures, video and sound for a tool's call.
package mediajob

import (
	"remora/media"
	"remora/tools"
)

// New returns a job that shows its progress on the step card. The caller closes it.
func New(env *tools.Env) *media.Job {
	return &media.Job{
		Sandbox: env.Sandbox, Workspace: env.Workspace,
		For: string(env.Run.Starter.ID), Progress: env.Progress,
	}
}
