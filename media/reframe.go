package media

import (
	"cmp"
	"fmt"
	"image"
	"slices"
	"strings"

	"remora/locales"
)

// framing is the shape that a step reframes to: a ratio, and either side or both if the request chose them.
type framing struct {
	Geometry
	// shortSide is the most that a destination allows.
	shortSide int
}

// readFraming takes a step's ratio, size and preset as those of the frame, in place of a crop and a resize.
func readFraming(p *plan, s *Step) error {
	scale := s.Scale
	p.usePreset(s)
	s.framing = framing{Geometry{Crop: "9:16", Width: max(0, s.Width), Height: max(0, s.Height), Scale: scale}, destinations[s.Preset].shortSide}
	if strings.Count(cropMarks.Replace(s.Crop), ":") == 1 {
		s.framing.Crop, s.Crop = s.Crop, ""
	}
	if s.Width > 0 && s.Height > 0 {
		s.framing.Crop = fmt.Sprintf("%d:%d", s.Width, s.Height)
	}
	s.Width, s.Height, s.Scale, s.Preset = 0, 0, 0, ""
	box, err := cropBox(s.framing.Crop, p.width, p.height)
	if err != nil {
		return err
	}
	return cmp.Or(checkRange("scale", scale, 0.01, 10), checkPixels(s.framing.size(&p.canvas, box.Size())))
}

// size returns the result's, for a frame that has so many of the picture's pixels. By default
// it is one of the three that apps expect, and no larger than is worth encoding.
func (f framing) size(c *canvas, frame image.Point) (width, height int) {
	short := min(frame.X, frame.Y)
	factor := 1.0
	switch {
	case f.Width > 0 && f.Height > 0:
		return c.side(float64(f.Width)), c.side(float64(f.Height))
	case f.Width > 0:
		factor = float64(f.Width) / float64(frame.X)
	case f.Height > 0:
		factor = float64(f.Height) / float64(frame.Y)
	case f.Scale > 0:
		factor = f.Scale
	case short >= 900:
		factor = float64(cmp.Or(f.shortSide, 1080)) / float64(short)
	case short >= 360:
		factor = 720 / float64(short)
	case short >= 200:
		factor = 540 / float64(short)
	}
	// The frame's sides were rounded, so the longer one comes from the ratio itself.
	exact, _ := cropBox(f.Crop, mostSide, mostSide) // read before
	factor *= float64(short) / float64(max(1, min(exact.Dx(), exact.Dy())))
	return c.side(float64(exact.Dx()) * factor), c.side(float64(exact.Dy()) * factor)
}

// window returns the size of the frame in the picture, and whether that leaves it any room to move.
func (f framing) window(c *canvas) (frame image.Point, moves bool) {
	box, _ := cropBox(f.Crop, c.width, c.height) // read before
	frame = image.Pt(max(1, box.Dx()), max(1, box.Dy()))
	return frame, frame.X*frame.Y < c.width*c.height*98/100
}

// reframe crops to the speaker, and fits the whole picture in the takes that have none.
func reframe(p *plan, s *Step) {
	frame, moves := s.framing.window(&p.canvas)
	p.framed, p.frameSide = moves, float64(min(frame.X, frame.Y))
	if s.measuring {
		return
	}
	width, height := s.framing.size(&p.canvas, frame)
	p.sizeChosen = true
	if s.looks == nil {
		_ = p.frame(width, height, "") // its size is checked
		return
	}
	p.usesTime = true
	looks := onlySubjects(s.looks)
	takes := []take{{looks, true}}
	if moves {
		takes = splitTakes(looks, p.duration, p.frameSide)
	}
	seen := p.reframed(takes, frame, width, height)
	switch {
	case !moves:
		_ = p.frame(width, height, "")
	case !slices.ContainsFunc(takes, func(t take) bool { return !t.whole }):
		p.notes = append(p.notes, whyFitted(looks))
		_ = p.frame(width, height, "")
	case !slices.ContainsFunc(takes, func(t take) bool { return t.whole }):
		p.followSpeaker(takes, frame, width, height)
	default:
		p.toneMap()
		p.flatten()
		// Both are made of every frame. Choosing frames for each would hold back all of one while the other has none.
		fitted := p.canvas
		fitted.filters = slices.Clone(p.filters)
		_ = fitted.frame(width, height, "")
		fit, copied, other := fitted.filters[len(p.filters):], p.label("tofit"), p.label("fitted")
		p.add("split%[1]s%[2]s;%[1]s%[3]s%[4]s;%[2]snull", copied, p.label("tofollow"), chain(fit), other)
		p.followSpeaker(takes, frame, width, height)
		p.add("null%[1]s;%[1]s%[2]soverlay=format=auto:enable='%[3]s'", p.label("followed"), other, overTime(takes, func(t take) []formula {
			if t.whole {
				return []formula{{t.looks[0].at, "1"}}
			}
			return []formula{{t.looks[0].at, "0"}}
		}))
	}
	p.seen = facePlaces{seen, len(p.filters)}
}

// reframed returns the takes' looks, with each face as tall and as far down as it will be in a result of a size.
func (p *plan) reframed(takes []take, frame image.Point, width, height int) (looks []look) {
	for _, t := range takes {
		if t.whole {
			factor := min(float64(width)/float64(p.width), float64(height)/float64(p.height))
			for _, l := range t.looks {
				moved := look{at: l.at}
				for _, f := range l.faces {
					moved.faces = append(moved.faces, Face{Y: float64(height)/2 + (f.Y-float64(p.height)/2)*factor, Height: f.Height * factor})
				}
				looks = append(looks, moved)
			}
			continue
		}
		factor, path := float64(height)/float64(frame.Y), p.down(frame).path(t)
		for i, f := range t.speaker() {
			looks = append(looks, look{at: t.looks[i].at, faces: []Face{{Y: (f.Y - path[i]) * factor, Height: f.Height * factor}}})
		}
	}
	return looks
}

func (p *plan) down(frame image.Point) axis {
	return axis{float64(p.height), float64(frame.Y), eyeLine, func(f Face) (float64, float64) { return f.Y, f.Height }}
}

func whyFitted(looks []look) locales.Text {
	several := 0
	for _, l := range looks {
		several += min(1, len(l.faces)/2)
	}
	if several > len(looks)/3 {
		return locales.New("faces.fitted_several")
	}
	return locales.New("faces.fitted_none")
}

// followSpeaker moves a frame over the picture, and scales what it holds.
func (p *plan) followSpeaker(takes []take, frame image.Point, width, height int) {
	across := axis{float64(p.width), float64(frame.X), 0.5, func(f Face) (float64, float64) { return f.X, f.Width }}
	p.add("crop=%d:%d:x='%s':y='%s':exact=1,scale=%d:%d,setsar=1", frame.X, frame.Y, overTime(takes, across.moves), overTime(takes, p.down(frame).moves), width, height)
	_ = p.setSize(width, height) // checked
	p.enlarged = width > frame.X
}

// formula is an expression of ffmpeg's that holds from a moment on.
type formula struct {
	from  float64
	value string
}

// moves returns the path of a take as straight lines between its looks.
func (a axis) moves(t take) (formulas []formula) {
	if t.whole {
		return []formula{{t.looks[0].at, "0"}}
	}
	path := a.path(t)
	for i, l := range t.looks {
		value := number(path[i])
		// After the last look the camera goes on as it was going.
		if to := min(i+1, len(path)-1); to > 0 && path[to] != path[to-1] {
			speed := (path[to] - path[to-1]) / max(0.01, t.looks[to].at-t.looks[to-1].at)
			value += fmt.Sprintf("+min(t-%s,%s)*(%s)", decimal(max(0, l.at), 3), number(2*speakerEvery), decimal(speed, 2))
		}
		formulas = append(formulas, formula{l.at, value})
	}
	return formulas
}

// overTime joins the formulas of every take into one expression, in which a frame finds its own by halving.
func overTime(takes []take, of func(take) []formula) string {
	var all []formula
	for _, t := range takes {
		all = append(all, of(t)...)
	}
	var search func([]formula) string
	search = func(formulas []formula) string {
		if len(formulas) == 1 {
			return formulas[0].value
		}
		middle := len(formulas) / 2
		return fmt.Sprintf("if(lt(t,%s),%s,%s)", decimal(formulas[middle].from-0.002, 3), search(formulas[:middle]), search(formulas[middle:]))
	}
	return search(slices.CompactFunc(all, func(a, b formula) bool { return a.value == b.value }))
}
