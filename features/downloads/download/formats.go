package download

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// format is one of the forms in which a site offers a video. An empty codec is an unknown one.
type format struct {
	ID             string `json:"format_id"`
	Note           string `json:"format_note"`
	Vcodec, Acodec string
	Width, Height  float64
	Filesize       float64
	Approx         float64 `json:"filesize_approx"`
	Kbps           float64 `json:"tbr"`
	Language       float64 `json:"language_preference"`
	// DRM is true, false or "maybe".
	DRM json.RawMessage `json:"has_drm"`
}

// choice is what to ask yt-dlp for.
type choice struct {
	selector string
	// size is 0 if the site does not say.
	size int64
	// side is a video's shorter side, if known.
	side int
}

func (f format) choice(seconds float64) choice {
	size := cmp.Or(f.Filesize, f.Approx, f.Kbps*125*seconds)
	return choice{f.ID, int64(size), int(min(cmp.Or(f.Width, f.Height), f.Height))}
}

// choices lists what can be downloaded, best first. yt-dlp has sorted formats worst first.
func choices(formats []format, seconds float64, audioOnly bool) []choice {
	formats = slices.DeleteFunc(slices.Clone(formats), func(f format) bool {
		return string(f.DRM) == "true" || f.Vcodec == "none" && f.Acodec == "none"
	})
	watermarked := func(f format) bool { return strings.Contains(f.Note, "watermarked") }
	if slices.ContainsFunc(formats, func(f format) bool { return !watermarked(f) && f.Vcodec != "none" }) {
		formats = slices.DeleteFunc(formats, watermarked)
	}
	slices.Reverse(formats)
	tracks := slices.DeleteFunc(slices.Clone(formats), func(f format) bool { return f.Vcodec != "none" })
	// Dubbed tracks must not win over the original.
	slices.SortStableFunc(tracks, func(a, b format) int { return cmp.Compare(b.Language, a.Language) })
	var sounds, videos []choice
	for _, f := range tracks {
		if f.Language == tracks[0].Language {
			sounds = append(sounds, f.choice(seconds))
		}
	}
	for _, f := range formats {
		c := f.choice(seconds)
		if f.Vcodec == "none" || audioOnly && f.Acodec == "none" {
			continue
		}
		if f.Acodec == "none" && len(sounds) > 0 {
			c.selector += "+" + sounds[0].selector
			if c.size > 0 {
				c.size += sounds[0].size
			}
		}
		videos = append(videos, c)
	}
	if len(videos) == 0 || audioOnly && len(sounds) > 0 {
		return sounds
	}
	return videos
}

// plan returns the best choice that may fit, if there is one, and then the smallest.
func plan(all []choice, fit int64) (tries []choice) {
	// Sizes are estimates, and merging adds a little.
	i := slices.IndexFunc(all, func(c choice) bool { return c.size <= fit-fit/30 })
	if i >= 0 {
		tries = append(tries, all[i])
	}
	smallest := all[len(all)-1]
	for _, c := range all {
		if c.size > 0 && c.size < smallest.size || c.side > 0 && c.side < smallest.side && (c.size == 0 || smallest.size == 0) {
			smallest = c
		}
	}
	if i < 0 || smallest != all[i] {
		tries = append(tries, smallest)
	}
	return tries
}
