package media

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"remora/locales"
)

// soundTrack is one of a file's sounds.
type soundTrack struct {
	// number counts the file's sounds from 0.
	number, sampleRate int
	codec              string
	bitrate            int64
	end                float64
}

func (i *Info) useSound(t soundTrack) {
	i.soundNumber, i.sampleRate, i.AudioCodec, i.audioBitrate, i.soundEnd = t.number, t.sampleRate, t.codec, t.bitrate, t.end
}

// soundStream names the file's sound to ffmpeg, for which the file is an input of some number.
func (i Info) soundStream(input int) string { return fmt.Sprintf("%d:a:%d", input, i.soundNumber) }

// chooseSound settles on the first of several tracks that is not silent.
func (j *Job) chooseSound(ctx context.Context, f File) (File, error) {
	if len(f.sounds) < 2 {
		return f, nil
	}
	for _, track := range f.sounds {
		f.useSound(track)
		args := slices.Concat(f.input(), []string{"-map", f.soundStream(0), "-af", "silenceremove=start_periods=1:start_threshold=-60dB,asetpts=N/SR/TB", "-t", "0.1", "-f", "null", "-"})
		if heard, err := j.ffmpeg(ctx, command{args: args, about: f}, 0); ctx.Err() != nil || err == nil && heard.seconds > 0 {
			return f, err
		}
	}
	f.useSound(f.sounds[0])
	return f, nil
}

// droppedTracks says which of a file's tracks a result lacks.
func (f File) droppedTracks(result Info) (notes []locales.Text) {
	if len(f.sounds) > 1 && result.AudioCodec != "" {
		notes = append(notes, locales.New("cut.one_sound_track").File("Name", f.Name).With("Number", strconv.Itoa(f.soundNumber+1)))
	}
	if f.subtitleTracks > result.subtitleTracks && result.Kind == Video {
		notes = append(notes, locales.New("cut.no_subtitles").File("Name", f.Name))
	}
	return notes
}
