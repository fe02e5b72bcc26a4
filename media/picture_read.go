package media

import (
	"context"
	"image"
	"strconv"

	"remora/locales"
)

// pictureLoaders are libvips's readers. Naming one keeps it from guessing among its many others.
var pictureLoaders = map[string]string{
	"jpg": "jpegload", "png": "pngload", "webp": "webpload", "gif": "gifload", "tiff": "tiffload", "heic": "heifload", "avif": "heifload",
}

// streamed has a file decoded as its rows are needed.
const streamed = "access=sequential"

// mostFramePixels bounds an animation's frames together, which are all held in memory.
const mostFramePixels = 300_000_000

// source is a picture that libvips can open.
type source struct {
	File
	// link is its name in the scratch folder, where no part of it can pass for an option.
	link string
	// raw means that link holds bare RGBA frames.
	raw bool
	// count is how many frames to read.
	count int
	// tiles make a collage, which has no file.
	tiles []tile
}

func checkPictures(files ...File) error {
	for _, in := range files {
		if in.Kind == Video || in.Kind == Audio {
			return locales.New("media.not_picture").File("Name", in.Name)
		}
		if err := in.Check(); err != nil {
			return err
		}
	}
	return nil
}

// openSource readies so many frames of a picture. ffmpeg unpacks BMP and APNG, which libvips cannot read by itself.
func (j *Job) openSource(ctx context.Context, in File, frames int) (source, error) {
	s := source{File: in, link: j.scratch().newName(""), count: frames, raw: in.Format == "bmp" || in.Format == "png" && frames > 1}
	if !s.raw {
		return s, j.scratch().link(in.Path, s.link)
	}
	args := append(in.input(), "-fps_mode", "passthrough", "-frames:v", strconv.Itoa(frames), "-pix_fmt", "rgba", "-f", "rawvideo", s.link)
	reached, err := j.ffmpeg(ctx, command{args: args, about: in, memory: pictureMemory(in.Width * in.Height)}, 0)
	if err == nil && reached.frames != frames {
		err = in.damaged()
	}
	return s, err
}

func (s source) stored() image.Point {
	if s.orientation >= 5 {
		return image.Pt(s.Height, s.Width)
	}
	return image.Pt(s.Width, s.Height)
}

// open adds the reading of the file as it is. A JPEG may be decoded at a half, a quarter or an eighth.
func (s source) open(g *graph, shrink int) layer {
	if len(s.tiles) > 0 {
		return s.assemble(g)
	}
	from := layer{graph: g, origin: &s.File, alpha: s.alpha}.sized(s.stored().X/shrink, s.stored().Y/shrink*s.count)
	if s.raw {
		// libvips 8.14 crashes if it joins parts of a file that it has only mapped.
		return from.do("rawload filename=%s width=%d height=%d bands=4 interpretation=srgb", s.link, from.width, from.height).hold()
	}
	options := streamed
	switch loader := pictureLoaders[s.Format]; {
	case s.count > 1:
		options = "memory=true n=" + strconv.Itoa(s.count)
	case shrink > 1:
		options += " shrink=" + strconv.Itoa(shrink)
	case s.page > 0:
		options += " page=" + strconv.Itoa(s.page)
	case loader == "heifload":
		g.modules = true
	}
	return from.do("%s filename=%s fail_on=truncated %s", pictureLoaders[s.Format], s.link, options)
}

// read returns each frame's part within a box, upright and at a size. The costly
// steps come after the resize, where there is least to do.
func (s source) read(g *graph, box image.Rectangle, size image.Point, keepProfile bool) []layer {
	box = s.storedBox(box)
	if s.orientation >= 5 {
		size = image.Pt(size.Y, size.X)
	}
	// Half as many pixels again are left for the resize, which is sharper than the decoder's.
	shrink := 1
	for s.Format == "jpg" && shrink < 8 && box.Dx() >= 3*shrink*size.X && box.Dy() >= 3*shrink*size.Y {
		shrink *= 2
	}
	box = image.Rectangle{box.Min.Div(shrink), box.Max.Div(shrink)}
	all := s.open(g, shrink)
	all = all.do("plain image=. bands=%d", all.bands())
	all.held = s.count > 1
	frames := make([]layer, s.count)
	for i := range frames {
		frame := all.crop(box.Add(image.Pt(0, i*s.stored().Y))).resize(size.X, size.Y)
		if !keepProfile {
			frame = frame.do("srgb image=.")
		}
		frames[i] = frame.upright(s.orientation)
	}
	return frames
}

// storedBox finds a part of the upright picture in the file's own rows.
func (s source) storedBox(box image.Rectangle) image.Rectangle {
	o := s.orientation
	if o == 2 || o == 3 || o == 6 || o == 7 {
		box.Min.X, box.Max.X = s.Width-box.Max.X, s.Width-box.Min.X
	}
	if o == 3 || o == 4 || o == 7 || o == 8 {
		box.Min.Y, box.Max.Y = s.Height-box.Max.Y, s.Height-box.Min.Y
	}
	if o >= 5 {
		return image.Rect(box.Min.Y, box.Min.X, box.Max.Y, box.Max.X)
	}
	return box
}

// upright undoes an EXIF orientation.
func (l layer) upright(orientation int) layer {
	switch orientation {
	case 2:
		return l.mirror()
	case 3:
		return l.turn(180)
	case 4:
		return l.upsideDown()
	case 5:
		return l.turn(90).mirror()
	case 6:
		return l.turn(90)
	case 7:
		return l.turn(270).mirror()
	case 8:
		return l.turn(270)
	}
	return l
}
