package media

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"fmt"
	"image/color"
	"io"
	"math"
	"os"
	"strings"

	"remora/locales"
)

const usualQuality, previewQuality = 90, 85

// modelQuality is for a picture that only a model sees. Above it, that copy of a chat app's photo outweighs the photo.
const modelQuality = 75

// mostWebPSide is the format's own limit.
const mostWebPSide = 16383

var (
	white       = color.NRGBA{255, 255, 255, 255}
	transparent = color.NRGBA{}
)

func holdsAlpha(format string) bool { return format != "jpg" && format != "bmp" }

// saveJPEG halves the colours' resolution, as cameras do.
func (l layer) saveJPEG(name string, quality int) {
	l.flatten(white).do("jpegsave in=. filename=%s Q=%d subsample_mode=on", name, quality)
}

// savePNG is twice as quick as the default, and with a filter its files are no larger.
func (l layer) savePNG(name string) { l.do("pngsave in=. filename=%s compression=2 filter=up", name) }

// save adds the writing of a still, or of an animation that libvips can write.
func (p *picturePlan) save(l layer, name string) {
	quality := cmp.Or(p.quality, usualQuality)
	switch p.format {
	case "jpg":
		// Drawn pictures have sharp coloured edges, which halving would smear.
		subsample := "on"
		if quality > usualQuality || quality == usualQuality && (p.in.Format == "png" || p.in.Format == "gif") {
			subsample = "off"
		}
		l.do("jpegsave in=. filename=%s Q=%d subsample_mode=%s optimize_coding=%t", name, quality, subsample, p.small() || quality <= modelQuality)
	case "png":
		l.savePNG(name)
	case "webp":
		// The default effort takes twice as long, for a file 2% smaller.
		l.do("webpsave in=. filename=%s Q=%d effort=2 strip=true", name, quality)
	case "gif":
		l.do("gifsave in=. filename=%s", name)
	case "tiff":
		l.do("tiffsave in=. filename=%s compression=deflate resunit=inch", name)
	case "bmp", plainTIFF:
		l.do("tiffsave in=. filename=%s", name)
	}
}

// plainTIFF is the format of a picture that only another program reads, so it is not compressed.
const plainTIFF = "tif"

// draw runs a plan, which can then be changed and drawn again.
func (j *Job) draw(ctx context.Context, p *picturePlan) (File, error) {
	if p.format == "webp" && max(p.width, p.height) > mostWebPSide {
		return File{}, locales.New("picture.too_long_for_webp").With("Size", dimensions(p.width, p.height))
	}
	g := &graph{}
	frames, err := j.addPlan(ctx, g, p)
	if err != nil {
		return File{}, err
	}
	name := j.scratch().newName(p.format)
	names := p.addSaving(frames, name)
	said, err := j.render(ctx, g, p.cost())
	if err != nil {
		return File{}, err
	}
	p.flattened = strings.Contains(said, "transparent")
	info := Info{Kind: Image, Format: formatNamed(p.format), Width: p.width, Height: p.height, alpha: p.alpha && holdsAlpha(p.format), demuxer: "image2"}
	switch {
	case len(names) > 1:
		err = j.joinAPNG(names, p.in.frames, name)
	case p.format == "jpg" && p.dpi > 0:
		name, err = j.withJFIF(name, uint16(min(p.dpi, math.MaxUint16)))
	case p.format == "bmp":
		tiff := name
		name = j.scratch().newName("bmp")
		_, err = j.ffmpeg(ctx, command{args: []string{"-f", "tiff_pipe", "-i", tiff, "-update", "1", name}, about: p.in, memory: pictureMemory(p.peak)}, 0)
	}
	if err != nil {
		return File{}, err
	}
	return j.made(name, p.in.Name, info)
}

// withJFIF returns a copy of a JPEG that states its DPI in a JFIF header. libvips writes only EXIF, which many forms do not read.
func (j *Job) withJFIF(name string, dpi uint16) (string, error) {
	const startMarker = 2
	file, err := j.scratch().open(name, os.O_RDONLY)
	if err != nil {
		return "", err
	}
	defer file.Close()
	header := []byte("\xff\xd8\xff\xe0\x00\x10JFIF\x00\x01\x01\x01")
	header = append(binary.BigEndian.AppendUint16(binary.BigEndian.AppendUint16(header, dpi), dpi), 0, 0)
	copied := j.scratch().newName("jpg")
	return copied, j.scratch().write(copied, io.MultiReader(bytes.NewReader(header), io.NewSectionReader(file, startMarker, math.MaxInt32)))
}

// addPlan adds all of a plan but its saving to a graph, and returns its frames.
func (j *Job) addPlan(ctx context.Context, g *graph, p *picturePlan) ([]layer, error) {
	count := p.frameCount()
	if count > 1 && count*p.peak > mostFramePixels {
		return nil, locales.New("picture.too_many_frames").File("Name", p.in.Name)
	}
	if p.source.count == 0 {
		var err error
		if p.source, err = j.openSource(ctx, p.in, count); err != nil {
			return nil, err
		}
	}
	return p.layers(g), nil
}

// addSaving returns the names of the files that the graph writes: several only for the frames of an APNG.
func (p *picturePlan) addSaving(frames []layer, name string) (names []string) {
	for i, frame := range frames {
		if p.dpi > 0 {
			frame = frame.do("copy in=. xres=%[1]g yres=%[1]g", p.dpi/25.4)
		}
		if frame.alpha && !holdsAlpha(p.format) {
			if p.watchAlpha && p.in.alpha {
				frame = frame.hold().do("report_alpha image=.")
			}
			frame = frame.flatten(white)
		}
		frames[i] = frame
	}
	switch {
	case len(frames) == 1:
		p.save(frames[0], name)
	case p.format == "png":
		for i, frame := range frames {
			names = append(names, fmt.Sprintf("%d-%s", i, name))
			frame.savePNG(names[i])
		}
	default:
		p.save(grid(frames, 1, 0).do("animate image=. height=%d %s", p.height, p.in.frames.tags()), name)
	}
	return names
}

// cost returns a command that says what the plan takes to draw.
func (p *picturePlan) cost() command {
	c := command{about: p.in, memory: pictureMemory(p.peak)}
	if frames := p.frameCount(); frames > 1 {
		c.memory += 8 * int64(frames) * int64(p.peak)
		// Choosing a frame's colours is some ten times the work of encoding it as video.
		c.heavy, c.estimate = true, workTime(10*float64(frames), p.peak)
	}
	return c
}
