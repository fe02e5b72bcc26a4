package media

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// Join puts clips, or sounds, one after another. Those encoded alike are copied;
// others are fitted to the first one's shape. An empty format follows the first one.
func (j *Job) Join(ctx context.Context, clips []File, format string) (File, error) {
	parts := make([]*plan, len(clips))
	for i, clip := range clips {
		part, err := newPlan(clip)
		if err != nil {
			return File{}, err
		}
		parts[i] = part
	}
	whole := parts[0].clone()
	// Each part is flattened, tone-mapped and given a steady rate before it joins the whole.
	whole.filters, whole.alpha, whole.hdr = nil, false, false
	whole.fps, whole.uneven = whole.steadyRate(), false
	whole.even = true
	whole.width, whole.height = whole.side(float64(whole.width)), whole.side(float64(whole.height))
	for _, part := range parts[1:] {
		whole.duration += part.duration
		whole.sound = whole.sound || part.sound
		whole.peak = max(whole.peak, part.peak)
	}
	if whole.picture {
		format = cmp.Or(format, "mp4")
	}
	width, height, fps := whole.width, whole.height, whole.fps
	if err := whole.chooseFormat(format); err != nil {
		return File{}, err
	}
	if lengths := copyLengths(clips); lengths != nil && whole.couldCopyPicture() {
		return j.joinCopies(ctx, whole, clips, lengths)
	}
	var inputs, graph []string
	var order strings.Builder
	for i, part := range parts {
		inputs = slices.Concat(inputs, []string{"-threads", "2"}, part.in.input())
		if whole.picture {
			if !part.picture {
				return File{}, part.in.noPicture()
			}
			part.even = true
			part.fit(width, height)
			part.setRate(fps)
			part.toVideo()
			part.pad(width, height)
			// Picture and sound each last as long as their clip, so that no join moves one against the other.
			part.add("tpad=stop=-1:stop_mode=clone,trim=duration=%s", number(part.duration-slack))
			graph = append(graph, fmt.Sprintf("[%d:V:0]%s[v%[1]d]", i, chain(part.filters)))
			fmt.Fprintf(&order, "[v%d]", i)
		}
		if whole.sound {
			source := "anullsrc=r=48000:cl=stereo"
			if part.sound {
				source = fmt.Sprintf("[%d:a:0]aresample=48000:first_pts=0,aformat=channel_layouts=stereo,apad", i)
			}
			graph = append(graph, fmt.Sprintf("%s,atrim=duration=%s[a%d]", source, number(part.duration), i))
			fmt.Fprintf(&order, "[a%d]", i)
		}
	}
	counts := map[[2]bool]string{{true, true}: "v=1:a=1[v][a]", {true, false}: "v=1:a=0[v]", {false, true}: "v=0:a=1[a]"}
	graph = append(graph, fmt.Sprintf("%sconcat=n=%d:%s", &order, len(parts), counts[[2]bool{whole.picture, whole.sound}]))
	// Each clip's decoder keeps some frames.
	return j.assemble(ctx, whole, inputs, graph, int64(len(parts))*12*int64(whole.peak))
}

// assemble encodes the [v] and [a] that a graph makes of several inputs. The plan says how, and its filters come last.
func (j *Job) assemble(ctx context.Context, p *plan, inputs, graph []string, memory int64) (File, error) {
	var args []string
	switch out := outputs[p.format]; {
	case out.still():
		return File{}, badFormat(p.format, subtitleCodecs)
	case out.video == "gif":
		p.palette()
		memory += p.gifBytes()
	case p.picture:
		args = p.encoderArgs()
		if p.in.Kind != Video || p.in.hdr() {
			args = append(args, bt709...)
		}
	}
	if p.picture {
		p.add("fps=%s", number(p.fps))
		graph = append(graph, "[v]"+chain(p.filters)+"[picture]")
		args = append(args, "-map", "[picture]")
	}
	if p.sound {
		p.addAudio("anull") // never a copy
		args = slices.Concat(args, []string{"-map", "[a]"}, p.audioArgs())
	}
	args = slices.Concat(inputs, []string{"-filter_complex", strings.Join(graph, ";")}, args, outputs[p.format].args())
	c := command{args: args, heavy: true, memory: memory + encodeMemory(p.peak)}
	if p.picture {
		c.estimate = workTime(p.duration*p.fps, p.peak)
	}
	return j.runPlan(ctx, p, c)
}

// copyLengths returns the length of each clip's picture, or nil if they cannot be joined by copying.
func copyLengths(clips []File) (lengths []float64) {
	for _, clip := range clips {
		if clip.movie == nil || clip.encoding != clips[0].encoding || clip.firstFrame > 0 {
			return nil
		}
		// Frames that an edit list hides would reappear, and a longer sound would run into the next clip.
		const overhang = 0.1
		_, end, _, _ := clip.movie.window(clip.movie.video)
		if shown, stored := clip.movie.shownFrames(); shown == 0 || shown != stored || clip.Duration > end+overhang {
			return nil
		}
		lengths = append(lengths, end)
	}
	return lengths
}

func (j *Job) joinCopies(ctx context.Context, p *plan, clips []File, lengths []float64) (File, error) {
	var list strings.Builder
	p.duration = 0
	for i, clip := range clips {
		name := j.scratch().newName("mp4")
		if err := j.scratch().link(clip.Path, name); err != nil {
			return File{}, err
		}
		fmt.Fprintf(&list, "file %s\nduration %s\n", name, number(lengths[i]))
		p.duration += lengths[i]
	}
	p.scripts = []sideFile{{name: "list.txt", content: list.String()}}
	// With its own timestamps kept, the sound's lead-in stays hidden and the picture starts at zero.
	args := []string{
		"-copyts", "-protocol_whitelist", "file", "-format_whitelist", "concat,mov", "-f", "concat", "-auto_convert", "0", "-i", "list.txt",
		"-map", "0:V:0", "-map", "0:a:0?", "-c", "copy",
	}
	return j.runPlan(ctx, p, command{args: slices.Concat(skipDecoding, args, outputs[p.format].args())})
}
