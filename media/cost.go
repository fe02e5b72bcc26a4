package media

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"remora/internal/sandbox"
)

// Rough speeds on one core. They only rank jobs.
const (
	pixelsASecond = 80e6
	soundASecond  = 100 // seconds of it
)

func pictureMemory(pixels int) int64 { return 64<<20 + 14*int64(pixels) }

// encodeMemory covers the frames that the decoder, the filters and x264 hold at once.
func encodeMemory(pixels int) int64 { return 96<<20 + int64(70+6*threads())*int64(pixels) }

// leanMemory is encodeMemory with leanX264.
func leanMemory(pixels int) int64 { return 48<<20 + 50*int64(pixels) }

// leanX264 has x264 hold a few frames instead of some twenty, for a file a few percent larger.
const leanX264 = "sliced-threads=1:rc-lookahead=3:sync-lookahead=0:bframes=1"

// threads is what x264 would choose, but capped, since each one holds frames.
func threads() int { return min(12, runtime.GOMAXPROCS(0)*3/2) }

func cores() int { return min(threads(), runtime.GOMAXPROCS(0)) }

// workTime estimates how long it takes to get through frames of a size.
func workTime(frames float64, pixels int) time.Duration {
	return duration(frames * float64(pixels) / pixelsASecond / float64(cores()))
}

func duration(seconds float64) time.Duration {
	return time.Duration(min(seconds, 1e6) * float64(time.Second))
}

// encodeTime estimates how long the plan's encode runs.
func (p *plan) encodeTime() time.Duration {
	if !p.picture || p.copiesPicture() {
		return duration(p.duration / soundASecond)
	}
	// A sped-up clip reads more frames than it writes.
	frames := p.duration * max(p.speed, 1) * max(cmp.Or(p.fps, 30), p.in.FPS)
	if outputs[p.format].video == "vp9" {
		frames *= 4
	}
	return workTime(frames, p.peak)
}

// saveMemory makes an encode lean if it would hold much of the budget for long, or would otherwise wait.
func (c *command) saveMemory(p *plan, budget *sandbox.Budget) {
	whole, free := budget.Memory()
	if !p.custom && slices.Contains(c.args, "libx264") && (c.memory > min(free, whole/2) || c.memory > whole/4 && c.estimate > sandbox.ShortJob) {
		c.lean = true
		c.args = append(c.args, "-x264-params", leanX264)
		c.memory += leanMemory(p.peak) - encodeMemory(p.peak)
	}
}
