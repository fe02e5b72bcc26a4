package media

import (
	"context"
	"fmt"
	"math"
)

// PanAndZoom makes a silent slideshow in which each picture fills the frame, slowly
// pans and zooms, and fades into the next. It holds all of them in memory, so it is for a few.
func (j *Job) PanAndZoom(ctx context.Context, show Slideshow, format string) (File, error) {
	width, height := show.Width, show.Height
	show.Width, show.Height = 0, 0
	p, err := show.plan(format)
	if err != nil {
		return File{}, err
	}
	p.width, p.height, p.peak = width, height, 4*width*height
	var inputs, graph []string
	frames := int(math.Ceil((show.Seconds + show.Fade) * slideRate))
	for i, picture := range show.Pictures {
		still, err := j.Preview(ctx, picture, 2*max(width, height))
		if err != nil {
			return File{}, err
		}
		inputs = append(inputs, still.input()...)
		progress := fmt.Sprintf("on/%d", frames)
		if i%2 == 1 {
			progress = "(1-" + progress + ")"
		}
		// zoompan moves by whole pixels, so it works at twice the size to keep from shaking.
		graph = append(graph, fmt.Sprintf(
			"[%d:v]scale=%[2]d:%[3]d:force_original_aspect_ratio=increase,crop=%[2]d:%[3]d,"+
				"zoompan=z='1.05+0.15*%[4]s':x='(iw-iw/zoom)*%[4]s':y='(ih-ih/zoom)/2':d=%[5]d:s=%[6]dx%[7]d:fps=%[8]d,setsar=1,%[9]s[still%[1]d]",
			i, 2*width, 2*height, progress, frames, width, height, slideRate, toBT709))
	}
	joined := "still0"
	for i := 1; i < len(show.Pictures); i++ {
		graph = append(graph, fmt.Sprintf("[%s][still%d]xfade=duration=%s:offset=%s[joined%[2]d]", joined, i, number(show.Fade), number(float64(i)*show.Seconds)))
		joined = fmt.Sprint("joined", i)
	}
	graph = append(graph, fmt.Sprintf("[%s]trim=duration=%s[v]", joined, number(p.duration-slack)))
	return j.assemble(ctx, p, inputs, graph, 0)
}
