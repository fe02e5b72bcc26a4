package mediajob

import (
	"os"

	"remora/media"
)

// LargestSide is the longest side, in pixels, of a picture that is sent to a model.
const LargestSide = 1536

// FFmpeg is the Programs of a tool that runs a job.
var FFmpeg = []string{"ffmpeg", "ffprobe"}

// Read returns the bytes of a job's file, which must be small.
func Read(job *media.Job, file media.File) ([]byte, error) {
	rel, err := job.Workspace.Resolve(file.Path)
	if err != nil {
		return os.ReadFile(file.Path) // the job made it, outside the workspace
	}
	// A workspace path may have become a link since it was probed.
	root, err := job.Workspace.Root()
	if err != nil {
		return nil, err
	}
	defer root.Close()
	return root.ReadFile(rel)
}
