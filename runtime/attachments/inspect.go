package attachments

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/media"
)

// pictureSide is as large as models look: more pixels only cost tokens.
const pictureSide = 1536

// FileInfo is what a received file turned out to be, by its bytes.
type FileInfo struct {
	Path string
	Kind chat.Kind
	// Facts describe it to the model: "video, mp4, 4 s, 720x1280, …, 15 MB".
	Facts string
	// Media is the probe of a picture, a video or a sound.
	Media media.Info
	// Image is set for a picture that the model can be shown.
	Image *transcript.Image
	// Load names the capabilities that deal with it.
	Load []string
}

var kinds = map[media.Kind]chat.Kind{media.Image: chat.Photo, media.Animation: chat.Animation, media.Video: chat.Video, media.Audio: chat.Audio}

// readers names the capabilities that deal with each format of document.
var readers = map[string][]string{
	"pdf": {"office"}, "docx": {"office"}, "pptx": {"office"}, "doc": {"office"}, "ppt": {"office"}, "xls": {"office"},
	"xlsx": {"office", "data"}, "csv": {"office", "data"}, "tsv": {"office", "data"}, "sqlite": {"data"}, "ipynb": {"data"},
}

// Inspect examines a workspace file. With an error, the Sight still names the file,
// and the error is worth telling the person.
func (p *Packer) Inspect(ctx context.Context, ws *workspace.Workspace, path string) (FileInfo, error) {
	job := p.job(ws)
	defer job.Close()
	file, err := job.Open(ctx, path)
	sight := FileInfo{Path: path, Kind: chat.Document, Facts: humanize.Bytes(uint64(file.Size))}
	if err != nil {
		return sight, err
	}
	if file.Kind == "" {
		sight.Facts = file.String()
		if media.FormatOf(path) != "" {
			return sight, file.Check()
		}
		// The bytes of text do not tell a notebook from other JSON, or a short table from prose.
		sight.Load = readers[file.Format]
		if sight.Load == nil {
			sight.Load = readers[strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))]
		}
		return sight, nil
	}
	if file.Kind == media.Image || file.Kind == media.Animation {
		if sight.Image, err = keep(ctx, job, file); err != nil {
			return sight, err
		}
	}
	sight.Kind, sight.Facts, sight.Load = kinds[file.Kind], file.String(), []string{"media"}
	sight.Media = file.Info
	return sight, nil
}

// keep saves a picture as the model will see it, where later changes to the workspace cannot reach it.
func keep(ctx context.Context, job *media.Job, file media.File) (*transcript.Image, error) {
	preview, err := job.Preview(ctx, file, pictureSide)
	if err != nil {
		return nil, err
	}
	content, err := os.ReadFile(preview.Path)
	if err != nil {
		return nil, err
	}
	dir, err := job.Workspace.Private("pictures")
	if err != nil {
		return nil, err
	}
	sum := sha256.Sum256(content)
	image := &transcript.Image{Name: fmt.Sprintf("%x.jpg", sum[:12]), MIME: "image/jpeg"}
	// Renaming a synced copy leaves no half picture after a crash.
	synced, err := spoolMade(job, preview)
	if err != nil {
		return nil, err
	}
	return image, os.Rename(synced.Path, filepath.Join(dir, image.Name))
}

// Picture returns the bytes of an Image from Look.
func Picture(ws *workspace.Workspace, image transcript.Image) ([]byte, error) {
	dir, err := ws.Private("pictures")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, filepath.Base(image.Name)))
}
