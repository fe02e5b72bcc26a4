package attachments

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/media"
)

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

// Inspect examines a workspace file. With an error, the FileInfo still names the file,
// and the error is worth telling the person.
func (p *Packer) Inspect(ctx context.Context, ws *workspace.Workspace, path string) (FileInfo, error) {
	job := p.job(ws)
	defer job.Close()
	file, err := job.Open(ctx, path)
	info := FileInfo{Path: path, Kind: chat.Document, Facts: humanize.Bytes(uint64(file.Size))}
	if err != nil {
		return info, err
	}
	if file.Kind == "" {
		info.Facts = file.String()
		if media.FormatOf(path) != "" {
			return info, file.Check()
		}
		// The bytes of text do not tell a notebook from other JSON, or a short table from prose.
		info.Load = readers[file.Format]
		if info.Load == nil {
			info.Load = readers[strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))]
		}
		return info, nil
	}
	if file.Kind == media.Image || file.Kind == media.Animation {
		if info.Image, err = keepPicture(ctx, job, file); err != nil {
			return info, err
		}
	}
	info.Kind, info.Facts, info.Load = kinds[file.Kind], file.String(), []string{"media"}
	info.Media = file.Info
	return info, nil
}
