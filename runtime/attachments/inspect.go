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

// FileInfo is what a received file turned out to be, by its bytes.
type FileInfo struct {
	Path string
	Kind chat.Kind
	// Facts describe it to the model: "video, mp4, 4 s, 720x1280, …, 15 MB".
	Facts string
	// Media is the probe of a picture, a video or a sound.
	Media media.Info
	// Images are what the model can be shown of a picture: one, or the parts of a very tall one.
	Images []transcript.Image
	// Load names the tools that deal with it.
	Load []string
}

var kinds = map[media.Kind]chat.Kind{media.Image: chat.Photo, media.Animation: chat.Animation, media.Video: chat.Video, media.Audio: chat.Audio}

var tableReaders = []string{"read_xlsx", "query", "inspect_schema"}

// readers names the tools that each format of document is likely to need, and editors those for each kind of media.
var (
	readers = map[string][]string{
		"pdf": {"read_pdf", "pdf_edit"}, "pptx": {"read_pptx"}, "ppt": {"read_pptx"},
		"zip": {"archive"}, "tar": {"archive"}, "gz": {"archive"}, "tgz": {"archive"}, "7z": {"archive"}, "rar": {"archive"},
		"docx": {"read_docx"}, "doc": {"read_docx"}, "odt": {"read_docx"}, "rtf": {"read_docx"}, "epub": {"read_docx"},
		"xlsx": tableReaders, "xls": tableReaders, "xlsb": tableReaders, "ods": tableReaders, "csv": tableReaders, "tsv": tableReaders,
		"sqlite": {"query", "inspect_schema"}, "ipynb": {"read_notebook", "execute_code"},
	}
	editors = map[media.Kind][]string{
		media.Image: {"image_edit", "view_image"}, media.Animation: {"media_edit", "view_image"},
		media.Video: {"media_edit", "view_image", "transcribe"}, media.Audio: {"media_edit", "transcribe"},
	}
)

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
		// With no room for the model's copy it is still a picture, and gets a picture's buttons and tools.
		if info.Images, err = keepPictures(ctx, job, file); err != nil && !workspace.IsDiskFull(err) {
			return info, err
		}
	}
	info.Kind, info.Facts, info.Load = kinds[file.Kind], file.String(), editors[file.Kind]
	info.Media = file.Info
	if len(info.Images) > 1 {
		info.Facts += fmt.Sprintf("; shown in %d parts from the top", len(info.Images))
	}
	return info, err
}

const (
	// pictureSide is the most that models look at: more pixels only cost tokens.
	pictureSide = 1536
	// longestReading is in characters.
	longestReading = 6000
)

// keepPictures saves a picture as the model will see it, where later changes to the workspace cannot reach it.
func keepPictures(ctx context.Context, job *media.Job, file media.File) (images []transcript.Image, err error) {
	tiles, err := job.Tiles(ctx, file, pictureSide)
	if err != nil {
		return nil, err
	}
	for _, tile := range tiles {
		image, err := keepPicture(job, tile)
		if err != nil {
			return nil, err
		}
		images = append(images, *image)
	}
	return images, nil
}

func keepPicture(job *media.Job, preview media.File) (*transcript.Image, error) {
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

// Picture returns the bytes of an Image from Inspect.
func Picture(ws *workspace.Workspace, image transcript.Image) ([]byte, error) {
	dir, err := ws.Private("pictures")
	if err != nil {
		return nil, err
	}
	return os.ReadFile(filepath.Join(dir, filepath.Base(image.Name)))
}

// ReadText returns the text in an Image from Inspect, for a model without vision.
// The text is kept, since the picture comes again with every step.
func (p *Packer) ReadText(ctx context.Context, ws *workspace.Workspace, image transcript.Image, language string) (string, error) {
	readings, err := ws.Private("readings")
	if err != nil {
		return "", err
	}
	pictures, err := ws.Private("pictures")
	if err != nil {
		return "", err
	}
	name := filepath.Base(image.Name)
	reading := name + "." + language + ".txt"
	if text, err := os.ReadFile(filepath.Join(readings, filepath.Base(reading))); err == nil {
		return string(text), nil
	}
	// A job sees one folder, which here is that of the kept pictures.
	job := p.job(workspace.New(pictures, filepath.Dir(pictures)))
	defer job.Close()
	file, err := job.Open(ctx, name)
	if err != nil {
		return "", err
	}
	text, err := job.OCR(ctx, file, media.OCRLanguages(language))
	if err != nil {
		return "", err
	}
	text = chat.Clip(text, longestReading)
	return text, workspace.New(readings, filepath.Dir(readings)).Write(reading, []byte(text))
}
