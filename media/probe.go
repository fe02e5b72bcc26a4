package media

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"remora/locales"
)

// container is a kind of file that may be handed to ffmpeg. Naming its demuxer
// keeps ffmpeg from guessing, and so from following a playlist to other files.
type container struct {
	format, demuxer string
	picture         bool
}

var containers = map[string]container{
	"image/jpeg":          {"jpg", "image2", true},
	"image/png":           {"png", "image2", true},
	"image/apng":          {"png", "image2", true},
	"image/webp":          {"webp", "image2", true},
	"image/bmp":           {"bmp", "image2", true},
	"image/tiff":          {"tiff", "image2", true},
	"image/gif":           {"gif", "gif", true},
	"image/heic":          {"heic", "", true},
	"image/heic-sequence": {"heic", "", true},
	"image/heif":          {"heic", "", true},
	"image/heif-sequence": {"heic", "", true},
	"image/avif":          {"avif", "", true},
	"video/mp4":           {"mp4", "mov", false},
	"video/x-m4v":         {"mp4", "mov", false},
	"video/quicktime":     {"mov", "mov", false},
	"video/3gpp":          {"3gp", "mov", false},
	"video/3gpp2":         {"3gp", "mov", false},
	"video/webm":          {"webm", "matroska", false},
	"video/matroska":      {"mkv", "matroska", false},
	"video/x-msvideo":     {"avi", "avi", false},
	"video/x-flv":         {"flv", "flv", false},
	"video/x-ms-asf":      {"wmv", "asf", false},
	"video/mpeg":          {"mpg", "mpeg", false},
	"video/ogg":           {"ogv", "ogg", false},
	"application/ogg":     {"ogg", "ogg", false},
	"audio/ogg":           {"ogg", "ogg", false},
	"audio/mp4":           {"m4a", "mov", false},
	"audio/x-m4a":         {"m4a", "mov", false},
	"audio/mpeg":          {"mp3", "mp3", false},
	"audio/flac":          {"flac", "flac", false},
	"audio/wav":           {"wav", "wav", false},
	"audio/aiff":          {"aiff", "aiff", false},
	"audio/aac":           {"aac", "aac", false},
	"audio/amr":           {"amr", "amr", false},
}

var formatAliases = map[string]string{"jpeg": "jpg", "heif": "heic", "tif": "tiff", "m4v": "mp4", "oga": "ogg", "mpeg": "mpg"}

// formatNamed returns the format that a word or an extension stands for.
func formatNamed(word string) string {
	word = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(word), "."))
	if format, ok := formatAliases[word]; ok {
		return format
	}
	return word
}

// FormatOf returns the media format that a file's name claims, if any.
func FormatOf(name string) string {
	format := formatNamed(filepath.Ext(name))
	if format == "opus" {
		return format
	}
	for _, c := range containers {
		if c.format == format {
			return format
		}
	}
	return ""
}

// probe fills in a file's Info. With an error it still has its size and type.
func (j *Job) probe(ctx context.Context, handle *os.File, f File) (File, error) {
	stat, err := handle.Stat()
	if err != nil {
		return f, err
	}
	f.Size = stat.Size()
	content := io.NewSectionReader(handle, 0, f.Size)
	detected, err := mimetype.DetectReader(content)
	if err != nil {
		return f, err
	}
	f.MIME, _, _ = strings.Cut(detected.String(), ";")
	c, known := containers[f.MIME]
	if !known {
		f.Format = strings.TrimPrefix(detected.Extension(), ".")
		return f, nil
	}
	f.Format, f.demuxer = c.format, c.demuxer
	if c.picture {
		err = j.probePicture(ctx, content, &f)
	} else {
		err = j.probeStreams(ctx, content, &f)
	}
	if err == nil {
		err = checkPixels(f.Width, f.Height)
	}
	return f, err
}

// Check returns an error that says why, if the file is not media.
func (f File) Check() error {
	switch {
	case f.Kind != "":
		return nil
	case f.Size == 0:
		return locales.New("media.empty").Code("Name", f.Name)
	}
	return locales.New("media.not_media").Code("Name", f.Name).Code("Type", f.MIME)
}

func (f File) damaged() error { return locales.New("media.damaged").Code("Name", f.Name) }

// NamedAsPicture reports whether a file's name claims a picture.
func NamedAsPicture(name string) bool {
	format := FormatOf(name)
	return pictureCodecs[format] != "" || format == "heic" || format == "avif"
}
