package media

import (
	"bytes"
	"context"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/bep/imagemeta"
	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"

	"remora/locales"
)

const (
	mostPixels = 100_000_000
	// mostSide is JPEG's limit, and ffmpeg's scaler stops not far beyond it.
	mostSide = 65_500
)

var headerReaders = map[string]func(io.Reader) (image.Config, error){
	"jpg": jpeg.DecodeConfig, "png": png.DecodeConfig, "gif": gif.DecodeConfig,
	"webp": webp.DecodeConfig, "bmp": bmp.DecodeConfig, "tiff": tiff.DecodeConfig,
}

var exifCarriers = map[string]imagemeta.ImageFormat{
	"jpg": imagemeta.JPEG, "png": imagemeta.PNG, "webp": imagemeta.WebP, "tiff": imagemeta.TIFF,
}

func checkPixels(width, height int) error {
	if width > mostSide || height > mostSide || width*height > mostPixels {
		return locales.New("media.too_many_pixels").With("Size", dimensions(width, height))
	}
	return nil
}

func dimensions(width, height int) string { return strconv.Itoa(width) + "×" + strconv.Itoa(height) }

// probePicture reads only headers, so that a huge picture is refused before anything decodes it.
func (j *Job) probePicture(ctx context.Context, content *io.SectionReader, f *File) error {
	f.Kind = Image
	read := headerReaders[f.Format]
	if read == nil {
		return j.probeHEIF(ctx, f)
	}
	if f.Format == "webp" && animatedWebP(content) {
		return locales.New("media.animated_webp").Code("Name", f.Name)
	}
	config, err := read(io.NewSectionReader(content, 0, f.Size))
	if err != nil || config.Width <= 0 || config.Height <= 0 {
		return f.damaged()
	}
	f.Width, f.Height = config.Width, config.Height
	f.orientation = orientation(content, f.Format)
	f.alpha = f.Format == "gif" || hasAlpha(config.ColorModel)
	if f.orientation >= 5 {
		f.Width, f.Height = f.Height, f.Width
	}
	if err := checkPixels(f.Width, f.Height); err != nil || f.Format != "gif" {
		return err
	}
	return j.probeStreams(ctx, content, f)
}

// animatedWebP spots what ffmpeg cannot decode, and would call damaged.
func animatedWebP(content io.ReaderAt) bool {
	const animationFlag = 2
	var header [21]byte
	_, err := content.ReadAt(header[:], 0)
	return err == nil && string(header[12:16]) == "VP8X" && header[20]&animationFlag != 0
}

func hasAlpha(model color.Model) bool {
	if palette, ok := model.(color.Palette); ok {
		return slices.ContainsFunc(palette, func(c color.Color) bool { return color.AlphaModel.Convert(c) != color.Alpha{A: 255} })
	}
	return model == color.NRGBAModel || model == color.NRGBA64Model || model == color.NYCbCrAModel
}

// orientation returns the EXIF orientation, or 0. A picture with broken tags is still a picture.
func orientation(content *io.SectionReader, format string) (value int) {
	carrier, ok := exifCarriers[format]
	if !ok {
		return 0
	}
	_, _ = imagemeta.Decode(imagemeta.Options{
		R: io.NewSectionReader(content, 0, content.Size()), ImageFormat: carrier, Sources: imagemeta.EXIF,
		ShouldHandleTag: func(tag imagemeta.TagInfo) bool { return tag.Tag == "Orientation" && tag.Namespace == "IFD0" },
		HandleTag: func(tag imagemeta.TagInfo) error {
			if n, ok := tag.Value.(uint16); ok && n <= 8 {
				value = int(n)
			}
			return imagemeta.ErrStopWalking
		},
	})
	return value
}

var heifImage = regexp.MustCompile(`^image: (\d+)x(\d+) \(id=\d+\)(, primary)?`)

// probeHEIF asks libheif, whose sizes and pictures are already upright.
func (j *Job) probeHEIF(ctx context.Context, f *File) error {
	var out bytes.Buffer
	if err := j.run(ctx, command{args: []string{"heif-info", f.Path}, stdout: &out, about: *f}); err != nil {
		return err
	}
	images, primary := 0, false
	for line := range strings.Lines(out.String()) {
		if m := heifImage.FindStringSubmatch(line); m != nil {
			images++
			primary = m[3] != ""
			if primary {
				f.Width, _ = strconv.Atoi(m[1])
				f.Height, _ = strconv.Atoi(m[2])
				f.primary = images
			}
		}
		f.alpha = f.alpha || primary && strings.Contains(line, "alpha channel: yes")
	}
	if f.Width == 0 {
		return f.damaged()
	}
	return nil
}

// decodable returns the picture in a form that ffmpeg reads, which HEIF is not.
func (j *Job) decodable(ctx context.Context, f File) (File, error) {
	if f.demuxer != "" {
		return f, nil
	}
	// PNG is several times slower to write, so it is only for transparency.
	format := "jpg"
	if f.alpha {
		format = "png"
	}
	name := j.scratch().newName(format)
	convert := command{args: []string{"heif-convert", "-q", "98", f.Path, name}, about: f, memory: pictureMemory(f.Width * f.Height)}
	if err := j.run(ctx, convert); err != nil {
		return f, err
	}
	if _, err := os.Lstat(j.scratch().path(name)); err != nil {
		// The pictures of a burst are numbered.
		name = strings.Replace(name, ".", "-"+strconv.Itoa(f.primary)+".", 1)
	}
	plain, err := j.reopen(ctx, name, f.Name)
	if err != nil {
		return f, f.damaged()
	}
	// libheif has turned the pixels, and some of its versions copy the tag as well.
	if plain.orientation >= 5 {
		plain.Width, plain.Height = plain.Height, plain.Width
	}
	plain.orientation = 0
	return plain, nil
}
