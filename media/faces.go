package media

import (
	"cmp"
	"context"
	"math"
	"slices"

	"remora/locales"
)

// FaceSense is what buttons call the Eye.
const FaceSense = "faces"

// Eye sees the faces and the people in a picture.
type Eye interface {
	// Ready returns why it cannot see, such as a model that is not installed.
	Ready() error
	// Faces returns whatever may be a face, in shares of the picture's sides and perhaps more than once.
	// Looking closely takes ten times as long, and also finds those that are small or turned.
	Faces(ctx context.Context, jpeg []byte, closely bool) ([]Face, error)
	// Outline returns a grey PNG that is white where people are, or nothing if there are none.
	Outline(ctx context.Context, jpeg []byte) ([]byte, error)
}

// Face is a box from the hairline to the chin.
type Face struct {
	// X and Y are its middle.
	X, Y, Width, Height float64
	// Score is how likely it is to be a face, from 0 to 1.
	Score float64
}

const (
	// Whatever has the score doubtful is hidden, but only a face that is sure is framed.
	doubtful, sure = 0.17, 0.5
	// hiddenSize is the size of the oval that hides a face, in the face's own. It takes in the ears and the hair.
	hiddenSize = 1.7
)

func (j *Job) canSee() error {
	if j.Eye == nil {
		return locales.New("faces.unavailable")
	}
	return j.Eye.Ready()
}

// findFaces returns what may be faces in a JPEG, largest first, in the pixels of a picture of which it is a copy.
func (j *Job) findFaces(ctx context.Context, jpeg []byte, closely bool, width, height int) (faces []Face, err error) {
	found, err := j.Eye.Faces(ctx, jpeg, closely)
	w, h := float64(width), float64(height)
	for _, f := range found {
		if f.Score >= doubtful && f.Width > 0 && f.Height > 0 {
			faces = append(faces, Face{f.X * w, f.Y * h, f.Width * w, f.Height * h, f.Score})
		}
	}
	slices.SortFunc(faces, func(a, b Face) int { return cmp.Compare(b.size(), a.size()) })
	return faces, err
}

func (f Face) size() float64 { return max(f.Width, f.Height) }

func (f Face) distance(to Face) float64 { return math.Hypot(f.X-to.X, f.Y-to.Y) }

// holds reports whether another's middle is well inside the face.
func (f Face) holds(other Face) bool {
	return math.Abs(f.X-other.X) < 0.4*f.Width && math.Abs(f.Y-other.Y) < 0.4*f.Height
}

// distinct keeps the likeliest box of each face.
func distinct(faces []Face) (kept []Face) {
	for _, f := range slices.SortedStableFunc(slices.Values(faces), func(a, b Face) int { return cmp.Compare(b.Score, a.Score) }) {
		if !slices.ContainsFunc(kept, func(k Face) bool { return k.holds(f) }) {
			kept = append(kept, f)
		}
	}
	return kept
}

// subjects leaves out what is not sure, and faces so much smaller than the largest that they are in the background.
func subjects(faces []Face) []Face {
	faces = slices.DeleteFunc(distinct(faces), func(f Face) bool { return f.Score < sure })
	largest := 0.0
	for _, f := range faces {
		largest = max(largest, f.size())
	}
	return slices.DeleteFunc(faces, func(f Face) bool { return f.size() < largest/2 })
}

func (f File) noFaces() error { return locales.New("faces.none").File("Name", f.Name) }
