package media

import (
	"bytes"
	"context"
	_ "embed"
	"fmt"
	"image"
	"image/color"
	"log/slog"
	"regexp"
	"strconv"
	"strings"

	"remora/internal/programs"
	"remora/locales"
)

// The vips command does one operation a run, with a file between each two. This script runs a whole graph in one pass.
//
//go:embed picture_vips.py
var graphRunner string

// PicturePrograms are those that work on pictures needs. The vips command stands for its library.
var PicturePrograms = []string{"vips", "python3"}

// graph is work for libvips, in the lines that picture_vips.py reads. They hold no user's text but in hexadecimal.
type graph struct {
	lines []string
	// origins are the files to blame if each line fails.
	origins []*File
	known   map[string]int
	// modules is set for a format that libvips reads with a plug-in. Loading those is a fifth of a small edit.
	modules bool
}

// layer is a picture in a graph: 8-bit RGB, with a fourth band if it has alpha.
type layer struct {
	*graph
	line          int
	width, height int
	alpha         bool
	// held means that it is in memory. Otherwise it streams, and can be read once, from the top.
	held   bool
	origin *File
}

func (l layer) String() string { return "@" + strconv.Itoa(l.line) }

// start adds an operation that takes no picture.
func (g *graph) start(format string, args ...any) layer { return layer{graph: g}.do(format, args...) }

// do adds an operation, in which "=." stands for this picture. The same one twice is done once.
func (l layer) do(format string, args ...any) layer {
	line := fmt.Sprintf(strings.Replace(format, "=.", "="+l.String(), 1), args...)
	if l.known == nil {
		l.known = map[string]int{}
	}
	if _, ok := l.known[line]; !ok {
		l.known[line] = len(l.lines)
		l.lines, l.origins = append(l.lines, line), append(l.origins, l.origin)
	}
	l.line, l.held = l.known[line], false
	return l
}

func (l layer) sized(width, height int) layer {
	l.width, l.height = width, height
	return l
}

func (l layer) bands() int {
	if l.alpha {
		return 4
	}
	return 3
}

// perBand writes a value for the colours, and one for the alpha if there is any.
func (l layer) perBand(colour, alpha float64) string {
	return strings.Join([]string{number(colour), number(colour), number(colour), number(alpha)}[:l.bands()], ",")
}

func (l layer) ink(c color.NRGBA) string {
	if l.alpha {
		return fmt.Sprintf("%d,%d,%d,%d", c.R, c.G, c.B, c.A)
	}
	return fmt.Sprintf("%d,%d,%d", c.R, c.G, c.B)
}

func (l layer) hold() layer {
	if !l.held {
		l = l.do("memory image=.")
	}
	l.held = true
	return l
}

// rearrange adds an operation that only moves pixels, in an order that a stream cannot give.
func (l layer) rearrange(format string, args ...any) layer {
	l = l.hold().do(format, args...)
	l.held = true
	return l
}

// turn turns clockwise by 90, 180 or 270 degrees.
func (l layer) turn(degrees int) layer {
	if degrees != 180 {
		l = l.sized(l.height, l.width)
	}
	return l.rearrange("rot in=. angle=d%d", degrees)
}

func (l layer) mirror() layer { return l.do("flip in=. direction=horizontal") }

func (l layer) upsideDown() layer { return l.rearrange("flip in=. direction=vertical") }

func (l layer) crop(box image.Rectangle) layer {
	if box == image.Rect(0, 0, l.width, l.height) {
		return l
	}
	out := l.do("extract_area input=. left=%d top=%d width=%d height=%d", box.Min.X, box.Min.Y, box.Dx(), box.Dy())
	out.held = l.held
	return out.sized(box.Dx(), box.Dy())
}

func (l layer) resize(width, height int) layer {
	if width == l.width && height == l.height {
		return l
	}
	return l.do("thumbnail_image in=. width=%d height=%d size=force", width, height).sized(width, height)
}

// premultiplied keeps the colours of transparent parts from bleeding into a change that mixes neighbours.
func (l layer) premultiplied(change func(layer) layer) layer {
	if !l.alpha {
		return change(l)
	}
	return change(l.do("premultiply in=.")).do("unpremultiply in=.").do("linear in=. a=1 b=0.5 uchar=true")
}

// widestBlur is in pixels. A wider one is made at a smaller size, where it looks the same.
const widestBlur = 3

func blurSize(width, height int, sigma float64) image.Point {
	shrink := max(1, sigma/widestBlur)
	return image.Pt(max(1, int(float64(width)/shrink)), max(1, int(float64(height)/shrink)))
}

// blurTo blurs by sigma pixels of the result.
func (l layer) blurTo(width, height int, sigma float64) layer {
	shrink, size := max(1, sigma/widestBlur), blurSize(width, height, sigma)
	w, h := size.X, size.Y
	return l.resize(w, h).hold().premultiplied(func(small layer) layer {
		small = small.do("gaussblur in=. sigma=%s min_ampl=0.05 precision=float", number(sigma/shrink))
		if !l.alpha {
			small = small.do("linear in=. a=1 b=0.5 uchar=true")
		}
		if shrink == 1 {
			return small
		}
		// Interpolating is the slow part, and in a very wide blur two neighbours are all but equal.
		zoom := 1
		if sigma >= 16 {
			zoom = 2
		}
		return small.hold().
			do("resize in=. scale=%g vscale=%g kernel=linear", float64((width+zoom-1)/zoom)/float64(w), float64((height+zoom-1)/zoom)/float64(h)).
			do("zoom input=. xfac=%[1]d yfac=%[1]d", zoom).do("extract_area input=. left=0 top=0 width=%d height=%d", width, height)
	}).sized(width, height)
}

func (l layer) withAlpha() layer {
	if !l.alpha {
		l = l.do("bandjoin_const in=. c=255")
		l.alpha = true
	}
	return l
}

// flatten lays the picture on an opaque colour.
func (l layer) flatten(ground color.NRGBA) layer {
	if !l.alpha {
		return l
	}
	l.alpha = false
	return l.do("flatten in=. background=%s", l.ink(ground))
}

// embed puts the picture at a point of a larger frame.
func (l layer) embed(at image.Point, width, height int, ground color.NRGBA) layer {
	return l.do("embed in=. x=%d y=%d width=%d height=%d extend=background background=%s", at.X, at.Y, width, height, l.ink(ground)).sized(width, height)
}

// place lays another picture over this one, at one of the alignments.
func (l layer) place(overlay layer, align, margin int) layer {
	column, row := gridPlace(align)
	return l.do("place image=. overlay=%v column=%d row=%d margin=%d", overlay, column, row, margin)
}

// grid joins pictures of one size in rows, on grey.
func grid(cells []layer, columns, gap int) layer {
	var list strings.Builder
	for _, cell := range cells {
		fmt.Fprintf(&list, "%d,", cell.line)
	}
	first, rows := cells[0], (len(cells)+columns-1)/columns
	return first.do("arrayjoin in=@%s across=%d shim=%d background=128", &list, columns, gap).sized(columns*(first.width+gap)-gap, rows*(first.height+gap)-gap)
}

var (
	failedLine = regexp.MustCompile(`(?m)^line (\d+): (.*)`)
	// loaderFault matches a failure for the input's sake, and garbled what libjpeg only warns of as it fills in grey.
	loaderFault = regexp.MustCompile(`(?i)(jpeg|png|tiff|webp|heif|gif)(load|2vips)|VipsJpeg|VipsForeignLoad|libpng|(heif|webp):|TIFF\w+:|read error`)
	garbled     = regexp.MustCompile(`(?i)premature end|bad huffman code`)
)

// render runs a graph as part of a command, and returns what it printed.
func (j *Job) render(ctx context.Context, g *graph, c command) (string, error) {
	if _, err := programs.Find("vips"); err != nil {
		return "", err
	}
	var stdout strings.Builder
	var stderr tail
	script := sideFile{name: j.scratch().newName("graph"), content: strings.Join(g.lines, "\n")}
	c.args, c.files = []string{"python3", "-I", "-S", "-c", graphRunner, script.name}, []sideFile{script}
	c.env, c.stdout, c.stderr = []string{"VIPS_CONCURRENCY=" + strconv.Itoa(cores())}, &stdout, &stderr
	if !g.modules {
		c.env = append(c.env, "VIPSHOME=/nonexistent")
	}
	err := j.run(ctx, c)
	m := failedLine.FindSubmatch(stderr)
	switch {
	case m != nil && bytes.Contains(m[2], []byte("out of order")) && strings.Contains(script.content, streamed):
		// How far ahead of each other a stream's readers get depends on the threads, so no plan can rule this out.
		for i, line := range g.lines {
			g.lines[i] = strings.Replace(line, streamed, "memory=true", 1)
		}
		return j.render(ctx, g, c)
	case m != nil && ctx.Err() == nil:
		line, _ := strconv.Atoi(string(m[1]))
		return "", g.explain(line, string(m[2]), c.about)
	case err == nil && garbled.Match(stderr):
		return "", c.about.damaged()
	}
	return stdout.String(), err
}

// explain turns libvips's own words into a sentence.
func (g *graph) explain(line int, cause string, about File) error {
	if line < len(g.origins) && g.origins[line] != nil {
		about = *g.origins[line]
	}
	switch {
	case outOfRoom.MatchString(cause):
		return diskFull{locales.New("picture.no_room")}
	case strings.Contains(cause, "Unsupported"), strings.Contains(cause, "not configured"), strings.Contains(cause, "not found"):
		return locales.New("picture.unsupported").File("Name", about.Name)
	case loaderFault.MatchString(cause):
		return about.damaged()
	}
	slog.Warn("libvips failed", "cause", cause)
	return locales.New("picture.failed").File("Name", about.Name)
}

func (j *Job) writeSideFile(ctx context.Context, file sideFile, about File) error {
	if file.drawing == nil {
		return j.scratch().write(file.name, strings.NewReader(file.content))
	}
	_, err := j.render(ctx, file.drawing, command{about: about})
	return err
}
