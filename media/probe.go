package media

import (
	"cmp"
	"context"
	"io"
	"os"
	"path/filepath"
	"strings"

	"remora/locales"
)

// container is a kind of file that may be handed to ffmpeg. Naming its demuxer
// keeps ffmpeg from guessing, and so from following a playlist to other files.
type container struct{ format, demuxer string }

var containers = map[string]container{
	"image/jpeg":          {"jpg", "image2"},
	"image/png":           {"png", "image2"},
	"image/apng":          {"png", "image2"},
	"image/webp":          {"webp", "image2"},
	"image/bmp":           {"bmp", "image2"},
	"image/tiff":          {"tiff", "image2"},
	"image/gif":           {"gif", "gif"},
	"image/heic":          {"heic", ""},
	"image/heic-sequence": {"heic", ""},
	"image/heif":          {"heic", ""},
	"image/heif-sequence": {"heic", ""},
	"image/avif":          {"avif", ""},
	"video/mp4":           {"mp4", "mov"},
	"video/x-m4v":         {"mp4", "mov"},
	"video/quicktime":     {"mov", "mov"},
	"video/3gpp":          {"3gp", "mov"},
	"video/3gpp2":         {"3gp", "mov"},
	"video/webm":          {"webm", "matroska"},
	"video/matroska":      {"mkv", "matroska"},
	"video/x-msvideo":     {"avi", "avi"},
	"video/x-flv":         {"flv", "flv"},
	"video/x-ms-asf":      {"wmv", "asf"},
	"video/mpeg":          {"mpg", "mpeg"},
	"video/mp2t":          {"ts", "mpegts"},
	"video/ogg":           {"ogv", "ogg"},
	"application/ogg":     {"ogg", "ogg"},
	"audio/ogg":           {"ogg", "ogg"},
	"audio/mp4":           {"m4a", "mov"},
	"audio/x-m4a":         {"m4a", "mov"},
	"audio/mpeg":          {"mp3", "mp3"},
	"audio/flac":          {"flac", "flac"},
	"audio/wav":           {"wav", "wav"},
	"audio/aiff":          {"aiff", "aiff"},
	"audio/aac":           {"aac", "aac"},
	"audio/x-caf":         {"caf", "caf"},
	"audio/ac3":           {"ac3", "ac3"},
	"audio/eac3":          {"eac3", "eac3"},
	"audio/amr":           {"amr", "amr"},
}

var formatAliases = map[string]string{"jpeg": "jpg", "heif": "heic", "tif": "tiff", "m4v": "mp4", "oga": "ogg", "mpeg": "mpg"}

// formatNamed returns the format that a word or an extension stands for.
func formatNamed(word string) string {
	word = strings.ToLower(strings.TrimPrefix(strings.TrimSpace(word), "."))
	return cmp.Or(formatAliases[word], word)
}

// FormatOf returns the media format that a file's name claims, if any.
func FormatOf(name string) string {
	format := formatNamed(filepath.Ext(name))
	if format == "opus" {
		return format
	}
	for _, c := range containers {
		// A name that ends in .ts is more often TypeScript's.
		if c.format == format && format != "ts" {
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
	f.stat = stat
	if f.MIME, f.Format, err = detectType(content); err != nil {
		return f, err
	}
	c, known := containers[f.MIME]
	if !known {
		return f, nil
	}
	f.Format, f.demuxer = c.format, c.demuxer
	if strings.HasPrefix(f.MIME, "image/") {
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
		return locales.New("media.empty").File("Name", f.Name)
	}
	return locales.New("media.not_media").File("Name", f.Name).Code("Type", f.MIME)
}

func (f File) damaged() error { return locales.New("media.damaged").File("Name", f.Name) }

// NamedAsPicture reports whether a file's name claims a picture.
func NamedAsPicture(name string) bool {
	format := FormatOf(name)
	return pictureCodecs[format] != "" || format == "heic" || format == "avif"
}
