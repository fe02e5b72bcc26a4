package gemini

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"

	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// videos speaks the Interactions API.
type videos struct{}

type interactionContent struct {
	Type string `json:"type"`
	Text string `json:"text,omitempty"`
	MIME string `json:"mime_type,omitempty"`
	Data []byte `json:"data,omitempty"`
	URI  string `json:"uri,omitempty"`
}

type interaction struct {
	Model      string               `json:"model"`
	Input      []interactionContent `json:"input"`
	Background bool                 `json:"background"`
	Store      bool                 `json:"store"`
	Format     struct {
		Type        string `json:"type"`
		AspectRatio string `json:"aspect_ratio"`
		Duration    string `json:"duration,omitempty"`
		Delivery    string `json:"delivery"`
	} `json:"response_format"`
}

func (videos) Submit(ctx context.Context, m model.Model, r model.VideoRequest) (model.Ticket, error) {
	req := interaction{Model: m.Name, Input: []interactionContent{{Type: "text", Text: r.Prompt}}, Background: true, Store: true}
	if r.First != nil {
		req.Input = append(req.Input, interactionContent{Type: "image", MIME: r.First.MIME(), Data: r.First.Data})
	}
	req.Format.Type, req.Format.AspectRatio, req.Format.Delivery = "video", "16:9", "uri"
	if r.Shape == "9:16" {
		req.Format.AspectRatio = r.Shape
	}
	if r.Seconds > 0 {
		req.Format.Duration = fmt.Sprintf("%ds", r.Seconds)
	}
	return wire.Submit(ctx, m, "/v1beta/interactions", req)
}

func jobURL(m model.Model, ticket model.Ticket) string {
	return m.Provider.URL + "/v1beta/interactions/" + url.PathEscape(ticket.ID)
}

func (videos) Cancel(ctx context.Context, m model.Model, ticket model.Ticket) error {
	return wire.Cancel(ctx, m, http.MethodPost, jobURL(m, ticket)+"/cancel")
}

type job struct {
	wire.JobState
	OutputVideo interactionContent `json:"output_video"`
	Steps       []struct{ Content []interactionContent }
	Usage       struct {
		Input    int64 `json:"total_input_tokens"`
		Output   int64 `json:"total_output_tokens"`
		Thoughts int64 `json:"total_thought_tokens"`
	}
}

func (j job) video() interactionContent {
	for _, step := range j.Steps {
		for _, content := range step.Content {
			if content.Type == "video" {
				return content
			}
		}
	}
	return j.OutputVideo
}

func (videos) Collect(ctx context.Context, m model.Model, ticket model.Ticket) (video io.ReadCloser, usage transcript.Usage, err error) {
	var reply job
	done, err := wire.Poll(ctx, m, jobURL(m, ticket), &reply)
	if done {
		video, err = download(ctx, m, reply.video())
	}
	return video, transcript.Usage{Input: reply.Usage.Input, Output: reply.Usage.Output + reply.Usage.Thoughts}, err
}

var fileID = regexp.MustCompile(`(?:^|/)files/([a-z0-9-]+)`)

// download returns nil while a video's file is being processed. A file's URI gives only
// its description, and names Google's host even when the operator has set another.
func download(ctx context.Context, m model.Model, video interactionContent) (io.ReadCloser, error) {
	if video.Data != nil {
		return wire.Inline(video.Data), nil
	}
	match := fileID.FindStringSubmatch(video.URI)
	if match == nil {
		return wire.DownloadVideo(ctx, m, video.URI)
	}
	address := m.Provider.URL + "/v1beta/files/" + match[1]
	var file struct {
		State string
		Error wire.Problem
	}
	switch err := wire.Get(ctx, m, address, &file); {
	case err != nil, file.State == "PROCESSING":
		return nil, err
	case file.State == "FAILED":
		return nil, m.Failure("the video could not be processed. " + string(file.Error))
	}
	return wire.Download(ctx, m, address+":download?alt=media")
}
