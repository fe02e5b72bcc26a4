// Package fal makes video through fal's queue.
package fal

import (
	"context"
	"io"
	"net/http"
	"strings"

	"remora/internal/setting"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// Settings turn the provider on.
type Settings struct {
	Key string      `env:"FAL_KEY" group:"Generation" help:"Turns on video by fal."`
	URL setting.URL `env:"FAL_BASE_URL" envDefault:"https://queue.fal.run" help:"The address of fal's queue."`
}

// New describes the provider.
func New(s Settings) model.Provider {
	return model.Provider{
		Name:     "fal",
		Endpoint: model.Endpoint{URL: string(s.URL), Key: s.Key, KeyVariable: "FAL_KEY", KeyHeader: "Authorization", KeyPrefix: "Key "},
		Usual:    map[model.Job]string{model.ForVideos: "fal-ai/bytedance/seedance/v1/pro/fast/text-to-video"},
		Video:    videos{},
	}
}

type videos struct{}

// input uses the names that most of fal's video models share.
type input struct {
	Prompt      string `json:"prompt"`
	AspectRatio string `json:"aspect_ratio"`
	Duration    int    `json:"duration,omitempty,string"`
	ImageURL    string `json:"image_url,omitempty"`
}

func (videos) Submit(ctx context.Context, m model.Model, r model.VideoRequest) (model.Ticket, error) {
	path, _, err := wire.ModelPath(m)
	if err != nil {
		return model.Ticket{}, err
	}
	in := input{Prompt: r.Prompt, AspectRatio: r.Shape, Duration: r.Seconds}
	if r.First != nil {
		in.ImageURL = wire.DataURL(r.First.MIME(), r.First.Data)
		// fal has a model for each kind of input.
		path = strings.Replace(path, "text-to-video", "image-to-video", 1)
	}
	ticket, err := wire.Submit(ctx, m, path, in)
	if err == nil && (!wire.Owns(m, ticket.Status) || !wire.Owns(m, ticket.Result)) {
		err = m.Failure("it named another host for the job")
	}
	return ticket, err
}

func (videos) Collect(ctx context.Context, m model.Model, ticket model.Ticket) (video io.ReadCloser, usage transcript.Usage, err error) {
	var job wire.JobState
	if done, err := wire.Poll(ctx, m, ticket.Status, &job); !done {
		return nil, usage, err
	}
	// fal has no failed status. A failed job's result may be a 5xx, which looks like a passing fault.
	if job.Error != "" {
		return nil, usage, m.Failure(string(job.Error))
	}
	if err = wire.Get(ctx, m, ticket.Result, &job); err == nil {
		video, err = wire.DownloadVideo(ctx, m, job.VideoURL())
	}
	return video, usage, err
}

func (videos) Cancel(ctx context.Context, m model.Model, ticket model.Ticket) error {
	if !wire.Owns(m, ticket.Cancel) {
		return m.Failure("it gave no address of its own to cancel the job at")
	}
	return wire.Cancel(ctx, m, http.MethodPut, ticket.Cancel)
}
