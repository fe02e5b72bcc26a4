package media

import (
	"cmp"
	"context"
	"image"
	"math"
	"slices"

	"remora/locales"
)

// destination is what a place asks of the clips that are sent to it.
type destination struct {
	// width and height are its frame. With none, the clip keeps its shape, at no more than shortSide.
	width, height, shortSide int
	megabytes                float64
}

var destinations = map[string]destination{
	"reel":     {width: 1080, height: 1920},
	"story":    {width: 1080, height: 1920},
	"square":   {width: 1080, height: 1080},
	"youtube":  {width: 1920, height: 1080},
	"whatsapp": {shortSide: 720, megabytes: 16},
	// Mail allows 25 MB, of which its encoding takes a quarter.
	"email": {shortSide: 720, megabytes: 18},
}

// usePreset fills in what the step's destination asks for, where the step itself does not say.
func (p *plan) usePreset(s *Step) {
	to, ok := destinations[s.Preset]
	if !ok {
		return
	}
	s.MaxMB = cmp.Or(s.MaxMB, to.megabytes)
	if !p.picture {
		return
	}
	s.Codec, p.format = cmp.Or(s.Codec, "h264"), "mp4"
	switch short := min(p.width, p.height); {
	case s.sized():
	case to.width > 0:
		s.Width, s.Height = to.width, to.height
	case short > to.shortSide:
		s.Scale = float64(to.shortSide) / float64(short)
	}
	if p.fps > 60.5 {
		s.FPS = cmp.Or(s.FPS, 60)
	}
}

// Telegram's bounds on round videos and video stickers.
const (
	roundSide, longestRound                       = 640, 60
	videoStickerSide, longestSticker, stickerRate = 512, 3, 30
	videoStickerBytes                             = 256_000
)

// keepFirst cuts the clip to so many seconds, and says so if that loses any.
func (p *plan) keepFirst(seconds float64, note locales.Text) {
	// A cut moves on to the next frame, which must not take it past the limit.
	rate := p.steadyRate()
	if p.duration > seconds+slack {
		_ = p.trim(Step{End: Time(number(math.Floor(seconds*rate+0.001)/rate - slack))}) // inside the clip
		p.notes = append(p.notes, note)
	}
}

func makeRound(p *plan, s *Step) {
	p.keepFirst(longestRound, locales.New("clip.round_cut"))
	if s.measuring {
		return
	}
	p.format, s.Codec, p.round = "mp4", "h264", true
	frame := min(p.width, p.height)
	side := p.side(float64(min(roundSide, frame)))
	if s.looks != nil {
		if takes := splitTakes(s.looks, p.duration, float64(frame)); !slices.ContainsFunc(takes, func(t take) bool { return t.whole }) {
			p.usesTime = true
			p.followSpeaker(takes, image.Pt(frame, frame), side, side)
			return
		}
	}
	_ = p.resize(Geometry{Width: side, Height: side, Fit: "cover"}) // no larger than it was
}

// watchForRound finds the speaker whom a round video should hold. Without the model, it holds the middle.
func watchForRound(ctx context.Context, j *Job, p *plan, s *Step) (err error) {
	if p.width != p.height && j.canSee() == nil {
		s.looks, err = j.watch(ctx, p, watchingSpeaker)
	}
	s.looks = onlySubjects(s.looks)
	return err
}

func makeSticker(p *plan, _ *Step) {
	p.sound = false
	p.keepFirst(longestSticker, locales.New("clip.sticker_cut"))
	if p.steadyRate() > stickerRate+0.01 {
		p.setRate(stickerRate)
	}
	p.even = true
	p.fit(videoStickerSide, videoStickerSide)
	p.format, p.limit = "webm", videoStickerBytes
}

// IsVideoSticker reports whether a file is within the bounds of one.
func (i Info) IsVideoSticker() bool {
	return i.Format == "webm" && i.VideoCodec == "vp9" && i.AudioCodec == "" && max(i.Width, i.Height) == videoStickerSide &&
		i.Duration <= longestSticker+slack && i.Size <= videoStickerBytes
}
