package media

import (
	"context"
	"errors"
	"io"
	"math"
	"os"
	"slices"

	"github.com/abema/go-mp4"
)

// mostIndexedFrames bounds the memory that a timeline takes.
const mostIndexedFrames = 1 << 20

// frame is when a stored picture is shown, in seconds, and whether decoding can start at it.
type frame struct {
	at  float64
	key bool
}

// timeline returns the video's frames in stored order, and when it ends. With no frames, they are unknown.
func (m *movie) timeline() (frames []frame, end float64) {
	if m == nil || m.video == nil {
		return nil, 0
	}
	begin, end, skip, ok := m.window(m.video)
	tables, err := mp4.ExtractBoxesWithPayload(m.content, m.video.box, []mp4.BoxPath{tablePath("ctts"), tablePath("stss")})
	if !ok || err != nil {
		return nil, 0
	}
	scale, ticks := m.video.scale(), 0.0
	for _, run := range part[*mp4.Stts](m.video, "stts").Entries {
		if len(frames)+int(run.SampleCount) > mostIndexedFrames {
			return nil, 0
		}
		for range run.SampleCount {
			frames = append(frames, frame{at: begin - skip + ticks/scale, key: true})
			ticks += float64(run.SampleDelta)
		}
	}
	for _, table := range tables {
		switch table := table.Payload.(type) {
		case *mp4.Ctts:
			rest := frames
			for i, run := range table.Entries {
				n := min(int(run.SampleCount), len(rest))
				for k := range n {
					rest[k].at += float64(int32(table.GetSampleOffset(i))) / scale
				}
				rest = rest[n:]
			}
		case *mp4.Stss:
			for i := range frames {
				frames[i].key = false
			}
			for _, n := range table.SampleNumber {
				if n >= 1 && int(n) <= len(frames) {
					frames[n-1].key = true
				}
			}
		}
	}
	return frames, end
}

// copyCut is a cut that needs no encoding.
type copyCut struct {
	start float64
	// stored frames are copied so that shown ones can be decoded: a frame may
	// depend on later ones, which the edit list then hides.
	stored, shown int
}

// findCopyCut returns nil unless the first frame of a range is a keyframe, and no frame stored after it is shown before it.
func findCopyCut(frames []frame, from, to float64) *copyCut {
	const nearEnough = 0.05 // seconds of sound that may be lost before the first frame
	first, cut := -1, &copyCut{}
	for i, f := range frames {
		if f.at < from-slack || f.at >= to-slack {
			continue
		}
		if first < 0 {
			first, cut.start = i, f.at
		}
		cut.shown++
		cut.stored = i - first + 1
	}
	shownEarlier := func(f frame) bool { return f.at < cut.start }
	if first < 0 || !frames[first].key || cut.start-from > nearEnough || slices.ContainsFunc(frames[first:first+cut.stored], shownEarlier) {
		return nil
	}
	return cut
}

// shownFrames counts the frames that a player shows, and those that the file stores.
func (m *movie) shownFrames() (shown, stored int) {
	frames, end := m.timeline()
	for _, f := range frames {
		if f.at > -slack && f.at < end-slack {
			shown++
		}
	}
	return shown, len(frames)
}

var errInexact = errors.New("the copied cut is not exact")

// cutByCopying makes the plan's cut with no encoding. An error leaves the caller to encode it.
func (j *Job) cutByCopying(ctx context.Context, p *plan) (File, error) {
	out, err := j.runPlan(ctx, p, p.command())
	if err != nil {
		return File{}, err
	}
	file, err := j.scratch().open(out.scratchName(), os.O_RDWR)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	// The copy is ended at its exact length, and must then show the frames that it should.
	moov, _ := findIndex(io.NewSectionReader(file, 0, out.Size))
	m := readMovie(file, moov, p.format == "mov")
	if m == nil || m.video == nil {
		return File{}, errInexact
	}
	for _, box := range m.endAt(p.length) {
		at := m.at + int64(box.Info.Offset+box.Info.HeaderSize)
		if _, err := mp4.Marshal(io.NewOffsetWriter(file, at), box.Payload, box.Info.Context); err != nil {
			return File{}, err
		}
	}
	if shown, _ := m.shownFrames(); shown != p.cut.shown {
		return File{}, errInexact
	}
	return out, nil
}

// endAt shortens the movie to so many seconds, and returns the boxes that changed. None changes its size.
func (m *movie) endAt(seconds float64) (changed []*mp4.BoxInfoWithPayload) {
	ticks := uint32(math.Floor((seconds + slack/4) * m.scale))
	if header, ok := m.header.Payload.(*mp4.Mvhd); ok && header.DurationV0 > ticks {
		header.DurationV0 = ticks
		changed = append(changed, m.header)
	}
	for _, t := range []*track{m.video, m.audio} {
		if t == nil {
			continue
		}
		header, edits := part[*mp4.Tkhd](t, "tkhd"), part[*mp4.Elst](t, "elst")
		if edits == nil || len(edits.Entries) == 0 {
			continue
		}
		left := ticks
		for i := range edits.Entries {
			edits.Entries[i].SegmentDurationV0 = min(edits.Entries[i].SegmentDurationV0, left)
			left -= edits.Entries[i].SegmentDurationV0
		}
		header.DurationV0 = ticks - left
		changed = append(changed, t.parts[mp4.BoxTypeTkhd()], t.parts[mp4.BoxTypeElst()])
	}
	return changed
}
