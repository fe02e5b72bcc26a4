package media

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"image"
	"io"
	"os"
	"slices"
	"strings"

	"remora/locales"
)

// The longest sides at which a photo is searched for faces, and at which a person's outline is drawn.
const searchedSide, outlinedSide = 4096, 1536

// headShares are the parts of a passport photo's height that its rules give to the head, from crown to chin.
var headShares = map[PicturePreset]float64{"passport": 0.74, "passport_us": 0.6, "passport_ca": 0.48, "passport_cn": 0.64, "passport_3x4": 0.68}

// sighting is what was seen in a picture as the steps before one have left it.
type sighting struct {
	searched bool
	faces    []Face
	// solid is the part that is not transparent, if that is much less than the whole.
	solid image.Rectangle
	// outline names a mask in the scratch folder.
	outline string
}

// seeStill has the Eye look at a picture for each step that needs it.
func (j *Job) seeStill(ctx context.Context, in File, steps []ImageStep, format string) error {
	for i, step := range steps {
		see := pictureOperations.find(string(step.Operation)).see
		// A passport photo can do without the model, and a crop of the request's own stands.
		if see == nil && step.framesHead() && in.Kind == Image && j.canSee() == nil {
			see = findHead
		}
		if see == nil {
			continue
		}
		// A request that cannot work is refused before a model is spent on it.
		before := newPicturePlan(in)
		if err := cmp.Or(newPicturePlan(in).plan(steps, format), before.plan(steps[:i], "jpg")); err != nil {
			return err
		}
		if err := see(ctx, j, before, &steps[i]); err != nil {
			return err
		}
	}
	return nil
}

// search finds the faces in a plan's picture and tells the step. It returns the JPEG that was searched.
func (j *Job) search(ctx context.Context, p *picturePlan, s *ImageStep, side int, closely bool) (jpeg []byte, err error) {
	if p.in.Kind == Animation {
		return nil, locales.New("faces.animation").File("Name", p.in.Name)
	}
	if err := j.canSee(); err != nil {
		return nil, err
	}
	width, height := p.width, p.height
	p.toSRGB, p.quality = true, 95
	p.shrinkTo(side)
	drawn, err := j.draw(ctx, p)
	if err != nil {
		return nil, err
	}
	file, err := j.scratch().open(drawn.scratchName(), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	if jpeg, err = io.ReadAll(file); err == nil {
		s.seen.searched = true
		s.seen.faces, err = j.findFaces(ctx, jpeg, closely, width, height)
	}
	return jpeg, err
}

func findHead(ctx context.Context, j *Job, p *picturePlan, s *ImageStep) error {
	width, height := p.width, p.height
	jpeg, err := j.search(ctx, p, s, outlinedSide, false)
	if err == nil && len(subjects(s.seen.faces)) == 0 {
		s.seen.faces, err = j.findFaces(ctx, jpeg, true, width, height)
	}
	return err
}

func findFacesToHide(ctx context.Context, j *Job, p *picturePlan, s *ImageStep) error {
	_, err := j.search(ctx, p, s, searchedSide, true)
	if err == nil && len(s.seen.faces) == 0 {
		return p.in.noFaces()
	}
	return err
}

// findPerson asks for a face too, since the model outlines something in almost any picture.
func findPerson(ctx context.Context, j *Job, p *picturePlan, s *ImageStep) error {
	jpeg, err := j.search(ctx, p, s, outlinedSide, true)
	var mask []byte
	if err == nil && len(subjects(s.seen.faces)) > 0 {
		mask, err = j.Eye.Outline(ctx, jpeg)
	}
	if err != nil {
		return err
	}
	if len(mask) == 0 {
		return locales.New("faces.no_person").File("Name", p.in.Name)
	}
	s.seen.outline = j.scratch().newName("png")
	return j.scratch().write(s.seen.outline, bytes.NewReader(mask))
}

// FacesHidden is the note that counts the faces blurred in a picture.
var FacesHidden = locales.New("faces.hid")

// hideFaces lays a blurred oval over each face. It comes before the step's own change of shape.
func hideFaces(p *picturePlan, s *ImageStep) error {
	faces := s.seen.faces
	p.notes = append(p.notes, FacesHidden.Count(len(distinct(faces))))
	p.then(func(l layer) layer {
		source := l.hold()
		l = source
		const atOnce = 50
		for some := range slices.Chunk(faces, atOnce) {
			var ovals, lefts, tops strings.Builder
			for _, face := range some {
				oval, at := source.blurredOval(face)
				fmt.Fprintf(&ovals, ",%d", oval.line)
				fmt.Fprintf(&lefts, "%d,", at.X)
				fmt.Fprintf(&tops, "%d,", at.Y)
			}
			const over = 2
			l = l.do("composite in=.%s mode=%d x=%s y=%s", &ovals, over, &lefts, &tops).do("extract_band in=. band=0 n=%d", l.bands())
		}
		return l
	})
	return nil
}

// blurredOval returns what hides a face, and where it goes. The blur is in proportion to the face.
func (l layer) blurredOval(f Face) (oval layer, at image.Point) {
	across, down := max(2, f.Width*hiddenSize/2), max(2, f.Height*hiddenSize/2)
	box := image.Rect(int(f.X-across), int(f.Y-down), int(f.X+across)+1, int(f.Y+down)+1).Intersect(image.Rect(0, 0, l.width, l.height))
	// Each pixel's place, on a scale on which the oval is a circle of radius 1. Its outer tenth fades.
	place := l.start("xyz width=%d height=%d", box.Dx(), box.Dy()).
		do("linear in=. a=%g,%g b=%g,%g", 1/across, 1/down, (float64(box.Min.X)-f.X)/across, (float64(box.Min.Y)-f.Y)/down)
	mask := place.do("multiply left=. right=%v", place).do("bandmean in=.").do("linear in=. a=-2550 b=1275 uchar=true")
	blurred := l.crop(box).flatten(white).blurTo(box.Dx(), box.Dy(), max(2, f.size()/4))
	return blurred.do("bandjoin in=.,%d", mask.line), box.Min
}

// cutOut makes all but the people transparent. It comes before the step's own change of shape.
func cutOut(p *picturePlan, s *ImageStep) error {
	outline, blurred := s.seen.outline, strings.HasPrefix(strings.ToLower(strings.TrimSpace(s.Background)), "blur")
	p.alpha, p.needsAlpha = !blurred, !blurred
	p.then(func(l layer) layer {
		l = l.hold()
		mask := l.start("pngload filename=%s", outline).resize(l.width, l.height).do("extract_band in=. band=0")
		if blurred {
			l = l.flatten(white).hold()
			return l.do("ifthenelse in1=. cond=%v in2=%v blend=true", mask, l.blurTo(l.width, l.height, max(1, float64(max(l.width, l.height))/70)))
		}
		if l.alpha {
			mask = mask.do("multiply left=. right=%v", l.do("extract_band in=. band=3")).do("linear in=. a=%g b=0.5 uchar=true", 1.0/255)
		}
		// What was removed must not stay behind the transparency, where an editor would show it.
		colours := l.do("extract_band in=. band=0 n=3")
		l = colours.do("ifthenelse in1=. cond=%v in2=%v", mask, colours.do("linear in=. a=0 b=255 uchar=true")).do("bandjoin in=.,%d", mask.line)
		l.alpha = true
		return l
	})
	return nil
}

func (s ImageStep) framesHead() bool {
	return headShares[s.Preset] > 0 && s.Crop == "" && s.Rotate == 0 && (s.Fit == "" || s.Fit == "cover")
}

// frameHead crops a passport photo around its one face, with the head as near to its due size as the picture allows.
func (p *picturePlan) frameHead(s ImageStep) error {
	faces := subjects(s.seen.faces)
	switch {
	case !s.framesHead() || !s.seen.searched:
		return nil
	case len(faces) == 0:
		return locales.New("faces.no_head").File("Name", p.in.Name)
	case len(faces) > 1:
		return locales.New("faces.several_heads").File("Name", p.in.Name)
	}
	// A head is a quarter taller than its face, and a third of the room that it leaves goes above it.
	const headToFace, above = 1.25, 0.35
	face, preset := faces[0], picturePresets[string(s.Preset)]
	aspect, head := preset.width/preset.height, face.Height*headToFace
	// The rules allow about a twelfth either way, which a face near the edge needs in order to be centred.
	due, room := head/headShares[s.Preset], 2*min(face.X, float64(p.width)-face.X)
	least := due * 12 / 13
	height := min(due, max(least, room/aspect), float64(p.height), float64(p.width)/aspect)
	if height < least {
		p.notes = append(p.notes, locales.New("faces.too_close"))
	} else if room < 0.9*height*aspect {
		p.notes = append(p.notes, locales.New("faces.off_centre"))
	}
	crown := face.Y + face.Height/2 - head
	w, h := min(p.width, pixels(height*aspect)), pixels(height)
	at := image.Pt(min(max(0, int(face.X)-w/2), p.width-w), min(max(0, int(crown-above*(height-head))), p.height-h))
	p.crop(image.Rect(0, 0, w, h).Add(at))
	return nil
}
