// Package replicate makes video through Replicate's predictions.
package replicate

import (
	"context"
	"io"
	"net/http"
	"net/url"
	"strings"

	"remora/internal/setting"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// Settings turn the provider on.
type Settings struct {
	Token string      `env:"REPLICATE_API_TOKEN" group:"Generation" help:"Turns on video by Replicate."`
	URL   setting.URL `env:"REPLICATE_BASE_URL" envDefault:"https://api.replicate.com" help:"Replicate's address."`
}

// New describes the provider.
func New(s Settings) model.Provider {
	return model.Provider{
		Name:     "replicate",
		Endpoint: model.Endpoint{URL: string(s.URL), Key: s.Token, KeyVariable: "REPLICATE_API_TOKEN"},
		Usual:    map[model.Job]string{model.ForVideos: "bytedance/seedance-1-pro-fast"},
		Video:    videos{},
	}
}

type videos struct{}

type prediction struct {
	Version string `json:"version,omitempty"`
	// Input uses the names that most of Replicate's video models share.
	Input struct {
		Prompt      string `json:"prompt"`
		AspectRatio string `json:"aspect_ratio"`
		Duration    int    `json:"duration,omitempty"`
		Image       string `json:"image,omitempty"`
	} `json:"input"`
}

func (videos) Submit(ctx context.Context, m model.Model, r model.VideoRequest) (model.Ticket, error) {
	path, version, err := wire.ModelPath(m)
	if err != nil {
		return model.Ticket{}, err
	}
	req := prediction{Version: version}
	req.Input.Prompt, req.Input.AspectRatio, req.Input.Duration = r.Prompt, r.Shape, r.Seconds
	if r.First != nil {
		req.Input.Image = wire.DataURL(r.First.MIME(), r.First.Data)
	}
	if strings.Contains(m.Name, ":") {
		return wire.Submit(ctx, m, "/v1/predictions", req)
	}
	return wire.Submit(ctx, m, "/v1/models"+path+"/predictions", req)
}

func jobURL(m model.Model, ticket model.Ticket) string {
	return m.Provider.URL + "/v1/predictions/" + url.PathEscape(ticket.ID)
}

func (videos) Collect(ctx context.Context, m model.Model, ticket model.Ticket) (video io.ReadCloser, usage transcript.Usage, err error) {
	var job wire.JobState
	done, err := wire.Poll(ctx, m, jobURL(m, ticket), &job)
	if done {
		video, err = wire.DownloadVideo(ctx, m, job.VideoURL())
	}
	return video, usage, err
}

func (videos) Cancel(ctx context.Context, m model.Model, ticket model.Ticket) error {
	return wire.Cancel(ctx, m, http.MethodPost, jobURL(m, ticket)+"/cancel")
}
