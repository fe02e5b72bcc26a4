package media

import (
	"context"
	"errors"
	"fmt"
	"image"
	"image/color"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"slices"
	"strconv"

	"github.com/bep/imagemeta"
	"golang.org/x/image/bmp"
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
	"webp": webp.DecodeConfig, "bmp": bmp.DecodeConfig,
}

var exifCarriers = map[string]imagemeta.ImageFormat{
	"jpg": imagemeta.JPEG, "png": imagemeta.PNG,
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
		return j.probeWithLoader(ctx, f)
	}
	config, err := read(io.NewSectionReader(content, 0, f.Size))
	if err != nil && f.Format == "jpg" {
		// Go's reader knows fewer kinds of JPEG.
		return j.probeWithLoader(ctx, f)
	}
	if err != nil || config.Width <= 0 || config.Height <= 0 {
		return f.damaged()
	}
	f.setStored(config.Width, config.Height, orientation(content, f.Format))
	if f.Format == "webp" && !f.upright && hasWebPTags(content) {
		// Writers differ in how they frame its tags, and libvips reads them all.
		if err := j.probeWithLoader(ctx, f); err != nil {
			return err
		}
	}
	f.alpha = f.Format == "gif" || hasAlpha(config.ColorModel)
	if err := checkPixels(f.Width, f.Height); err != nil {
		return err
	}
	return probeFrames(io.NewSectionReader(content, 0, f.Size), f)
}

func hasWebPTags(content io.ReaderAt) bool {
	const exifFlag = 8
	var header [21]byte
	_, err := content.ReadAt(header[:], 0)
	return err == nil && string(header[12:16]) == "VP8X" && header[20]&exifFlag != 0
}

// setStored takes a picture's size as it is stored.
func (i *Info) setStored(width, height, orientation int) {
	i.Width, i.Height, i.orientation = width, height, orientation
	if orientation >= 5 {
		i.Width, i.Height = height, width
	}
}

// probeFrames finds out whether a picture is an animation.
func probeFrames(content *io.SectionReader, f *File) (err error) {
	t := &timing{}
	switch f.Format {
	case "gif":
		if err = gifTiming(content, t); len(t.delays) == 0 {
			return f.damaged()
		}
	case "webp":
		err = webpTiming(content, t)
		// Frames that do not cover the canvas leave it clear, whatever the header says.
		f.alpha = f.alpha || len(t.delays) > 1
	case "png":
		var keyed bool
		keyed, err = pngTiming(content, t)
		f.alpha = f.alpha || keyed
	}
	switch {
	case errors.Is(err, errTooManyFrames):
		return locales.New("picture.too_many_frames").File("Name", f.Name)
	case err != nil:
		return f.damaged()
	}
	t.describe(&f.Info)
	return nil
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

// probeWithLoader has libvips read the header. libheif turns its pictures upright by itself.
func (j *Job) probeWithLoader(ctx context.Context, f *File) error {
	s, err := j.openSource(ctx, *f, 1)
	if err != nil {
		return err
	}
	g := &graph{}
	s.open(g, 1).do("describe image=.")
	said, err := j.render(ctx, g, command{about: *f})
	if err != nil {
		return err
	}
	var width, height, turned, pages int
	if _, err := fmt.Sscan(said, &width, &height, &f.alpha, &turned, &pages); err != nil {
		return f.damaged()
	}
	if g.modules {
		turned = 0
	}
	if f.Format == "tiff" {
		f.Pages = pages
	}
	f.setStored(width, height, turned)
	return nil
}
