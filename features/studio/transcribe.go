package studio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/hosted"
	"remora/internal/outage"
	"remora/internal/pricing"
	"remora/internal/transcript"
	"remora/locales"
	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
)

const (
	longestSpeech = 2 * 60 * 60 // seconds
	// A transcription of up to this many dollars is ordered again even if it may have been billed.
	trifle = 0.01
	// A hosted model that has taken this much longer than such a recording lasts is asked anew.
	longestSilence = 30 * time.Second
)

type transcribeInput struct {
	Path string     `json:"path"`
	SRT  subtitling `json:"srt,omitempty" types:"boolean,string" jsonschema:"true, or a path, to save timed subtitles"`
}

// subtitling is wanted or not, and may say where.
type subtitling struct {
	wanted bool
	path   string
}

func (s *subtitling) UnmarshalJSON(data []byte) error {
	if json.Unmarshal([]byte(strings.Trim(string(data), `"`)), &s.wanted) == nil {
		return nil
	}
	err := json.Unmarshal(data, &s.path)
	s.wanted = s.path != ""
	return err
}

func init() {
	tools.Register(tools.Spec[transcribeInput]{
		Name: "transcribe", Capability: capability, Risk: approvals.Low, Unlocked: true, Programs: ffmpeg,
		Description: "Turn the speech in a video or sound into text or an SRT file.",
		Assess: func(_ context.Context, _ *tools.Env, in transcribeInput, a *tools.Assessment) error {
			a.Stores = in.SRT.wanted
			return nil
		},
		Run:    try[transcribeInput](transcribe).run,
		Resume: try[transcribeInput](transcribe).resumeOnce,
	})
}

func transcribe(ctx context.Context, env *tools.Env, in transcribeInput, sofar *progress) (tools.Result, error) {
	to, err := mediajob.CheckOutput(env, in.SRT.path)
	if err != nil {
		return tools.Result{}, err
	}
	job := mediajob.New(env)
	defer job.Close()
	speech, err := Listen(ctx, job, env.Till(), tools.Service[hosted.Services](env.Services), in.Path, in.SRT.wanted)
	if wait := sofar.postpone(env, err); wait != nil {
		return tools.Result{Wait: wait, Usage: speech.Usage}, nil
	}
	result := tools.Result{Text: speech.Text, Say: chat.Escape(speech.Text), Usage: speech.Usage, Outside: true}
	if err != nil || !in.SRT.wanted {
		return result, err
	}
	file, err := job.Import(ctx, "srt", strings.NewReader(speech.SRT()))
	if err != nil {
		return result, err
	}
	source, _ := env.Workspace.Resolve(in.Path)
	to.Path = strings.TrimSuffix(to.Path, ".srt")
	saved, err := publish(ctx, env, file, to.Name(source, "transcript", "srt"))
	if err != nil {
		return result, err
	}
	result.Text, result.Say, result.Files = fmt.Sprintf("Saved %s:\n%s", saved.Files[0].Path, speech.SRT()), "", saved.Files
	return result, nil
}

// Listen transcribes a file of the job's workspace. It returns an outage.Error if it may be called again later.
func Listen(ctx context.Context, job *media.Job, till pricing.Till, services hosted.Services, path string, times bool) (hosted.Speech, error) {
	if len(services.Speech) == 0 {
		return hosted.Speech{}, locales.New("hosted.no_speech_model")
	}
	file, err := job.Open(ctx, path)
	if err != nil {
		return hosted.Speech{}, err
	}
	name := file.Name
	if file.Duration > longestSpeech {
		return hosted.Speech{}, locales.New("hosted.too_long").Code("Name", name).With("Limit", media.Clock(longestSpeech))
	}
	if file.Kind != media.Audio || sendable[file.Format] == "" || file.Size > hosted.LargestSound {
		made, err := job.Edit(ctx, file, []media.Step{{Operation: "extract_audio", MaxMB: hosted.LargestSound / 1e6}}, "ogg")
		if err != nil {
			return hosted.Speech{}, err
		}
		file = made[0]
	}
	sound, err := load(job, file)
	if err != nil {
		return hosted.Speech{}, err
	}
	// A recording may not state its length, and no speech codec in use takes under 6 kbit/s.
	seconds := cmp.Or(file.Duration, min(float64(len(sound.Data))*8/6000, longestSpeech))
	speech, err := hear(ctx, till, services.Speech, *sound, seconds/60, times)
	if err == nil && speech.Text == "" {
		err = locales.New("hosted.no_speech").Code("Name", name)
	}
	return speech, err
}

// hear asks the first model and, while that is down, the others. A local model's recording stays local.
func hear(ctx context.Context, till pricing.Till, models hosted.Models, sound hosted.Media, minutes float64, times bool) (speech hosted.Speech, down error) {
	var spent transcript.Usage
	for _, model := range models {
		order := model.Order(pricing.Minutes, minutes)
		if models[0].Order(pricing.Minutes, minutes).Local && !order.Local || down != nil && till.Check(ctx, order) != nil {
			continue
		}
		cheap := till.Quote(order).Dollars <= trifle
		paid, err := till.Buy(ctx, order, func(*pricing.Order) (_ transcript.Usage, err error) {
			ctx := ctx
			if cheap && !order.Local {
				var cancel context.CancelFunc
				ctx, cancel = context.WithTimeout(ctx, longestSilence+time.Duration(minutes*float64(time.Minute)))
				defer cancel()
			}
			speech, err = model.Transcribe(ctx, sound, times)
			return speech.Usage, err
		})
		spent.Add(paid)
		speech.Usage = spent
		err = hosted.Retryable(err, !pricing.Billed(err) || cheap)
		// Another model's refusal is no reason to stop waiting for the first.
		if _, passes := errors.AsType[outage.Error](err); !passes && (down == nil || pricing.Billed(err)) {
			return speech, err
		}
		if down == nil {
			down = err
		}
	}
	return speech, down
}

// sendable holds the formats that every provider takes, with their types.
var sendable = map[string]string{
	"jpg": "image/jpeg", "png": "image/png", "ogg": "audio/ogg", "mp3": "audio/mpeg", "wav": "audio/wav", "flac": "audio/flac",
}

// load reads a job's file, which must be small, for a provider.
func load(job *media.Job, file media.File) (*hosted.Media, error) {
	read := os.ReadFile
	if rel, err := job.Workspace.Resolve(file.Path); err == nil {
		// A workspace path may have become a link since it was probed.
		root, err := job.Workspace.Root()
		if err != nil {
			return nil, err
		}
		defer root.Close()
		read, file.Path = root.ReadFile, rel
	}
	data, err := read(file.Path)
	return &hosted.Media{Format: file.Format, MIME: sendable[file.Format], Data: data}, err
}
