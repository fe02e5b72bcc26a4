package hosted

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"remora/internal/transcript"
)

// Film asks for a video.
type Film struct {
	Prompt string
	// Seconds of zero leaves the length to the provider.
	Seconds int
	// Shape is an aspect ratio such as "16:9". A provider that lacks it makes a wide video.
	Shape string
	// First is the picture to start from.
	First *Media
}

// Ticket finds a submitted job again. It holds no secret, so it can be saved.
type Ticket struct {
	ID string `json:"id"`
	// Status, Result and Cancel are fal's addresses for the job.
	Status string `json:"status_url,omitempty"`
	Result string `json:"response_url,omitempty"`
	Cancel string `json:"cancel_url,omitempty"`
}

// Submit starts a job, which is paid for. It must not be repeated.
func (m Model) Submit(ctx context.Context, film Film) (ticket Ticket, err error) {
	var reply struct {
		Ticket
		RequestID string `json:"request_id"`
	}
	switch m.Provider {
	case Gemini:
		err = m.post(ctx, "/v1beta/interactions", m.interaction(film), &reply)
	case Fal, Replicate:
		err = m.enqueue(ctx, film, &reply)
	default:
		fields := map[string]string{"model": m.Name, "prompt": film.Prompt, "size": "1280x720"}
		if film.Shape == "9:16" {
			fields["size"] = "720x1280"
		}
		if film.Seconds > 0 {
			fields["seconds"] = fmt.Sprint(film.Seconds)
		}
		err = m.postForm(ctx, "/videos", fields, map[string]*Media{"input_reference": film.First}, &reply)
	}
	ticket = reply.Ticket
	ticket.ID += reply.RequestID
	switch {
	case err != nil:
	case ticket.ID == "":
		err = m.failure("it gave no job id")
	case m.Provider == Fal && (!m.owns(ticket.Status) || !m.owns(ticket.Result)):
		err = m.failure("it named another host for the job")
	}
	return ticket, err
}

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

func (m Model) interaction(film Film) interaction {
	request := interaction{Model: m.Name, Input: []interactionContent{{Type: "text", Text: film.Prompt}}, Background: true, Store: true}
	if film.First != nil {
		request.Input = append(request.Input, interactionContent{Type: "image", MIME: film.First.MIME(), Data: film.First.Data})
	}
	request.Format.Type, request.Format.AspectRatio, request.Format.Delivery = "video", "16:9", "uri"
	if film.Shape == "9:16" {
		request.Format.AspectRatio = film.Shape
	}
	if film.Seconds > 0 {
		request.Format.Duration = fmt.Sprintf("%ds", film.Seconds)
	}
	return request
}

// queueInput uses the names that most of fal's and Replicate's video models share.
type queueInput struct {
	Prompt      string `json:"prompt"`
	AspectRatio string `json:"aspect_ratio"`
	// Duration is a number for Replicate, and a string for fal.
	Duration json.RawMessage `json:"duration,omitempty"`
	ImageURL string          `json:"image_url,omitempty"`
	Image    string          `json:"image,omitempty"`
}

func (m Model) enqueue(ctx context.Context, film Film, reply any) error {
	input, first := queueInput{Prompt: film.Prompt, AspectRatio: film.Shape}, ""
	if film.Seconds > 0 && m.Provider == Fal {
		input.Duration = fmt.Appendf(nil, `"%d"`, film.Seconds)
	} else if film.Seconds > 0 {
		input.Duration = fmt.Append(nil, film.Seconds)
	}
	if film.First != nil {
		first = "data:" + film.First.MIME() + ";base64," + base64.StdEncoding.EncodeToString(film.First.Data)
	}
	name, version, pinned := strings.Cut(m.Name, ":")
	path := "/" + (&url.URL{Path: name}).EscapedPath()
	if strings.Contains(name, "..") {
		return m.failure("that is not a model's name")
	}
	if m.Provider == Fal {
		// fal has a model for each kind of input.
		input.ImageURL = first
		if first != "" {
			path = strings.Replace(path, "text-to-video", "image-to-video", 1)
		}
		return m.post(ctx, path, input, reply)
	}
	input.Image, path = first, "/v1/models"+path+"/predictions"
	if pinned {
		path = "/v1/predictions"
	}
	return m.post(ctx, path, struct {
		Version string     `json:"version,omitempty"`
		Input   queueInput `json:"input"`
	}{version, input}, reply)
}

// jobReply holds every provider's account of a job.
type jobReply struct {
	Status string
	Error  problem
	Errors []problem
	// Output is Replicate's: an address or a list of them.
	Output      json.RawMessage
	Video       struct{ URL string }
	OutputVideo interactionContent `json:"output_video"`
	Steps       []struct{ Content []interactionContent }
	// Usage is Gemini's; the others count no tokens.
	Usage struct {
		Input    int64 `json:"total_input_tokens"`
		Output   int64 `json:"total_output_tokens"`
		Thoughts int64 `json:"total_thought_tokens"`
	}
}

// jobURL is where a job is asked after.
func (m Model) jobURL(ticket Ticket) string {
	switch id := url.PathEscape(ticket.ID); m.Provider {
	case Gemini:
		return m.URL + "/v1beta/interactions/" + id
	case Replicate:
		return m.URL + "/v1/predictions/" + id
	case Fal:
		return ticket.Status
	default:
		return m.URL + "/videos/" + id
	}
}

// Cancel asks the provider to drop a job. OpenAI's Videos API has no such call.
func (m Model) Cancel(ctx context.Context, ticket Ticket) error {
	method, address := http.MethodPost, m.jobURL(ticket)+"/cancel"
	switch m.Provider {
	case OpenAI, Compatible:
		return nil
	case Fal:
		method, address = http.MethodPut, ticket.Cancel
		if !m.owns(address) {
			return m.failure("it gave no address of its own to cancel the job at")
		}
	}
	resp, err := m.do(ctx, method, address, "", nil)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}

// Collect returns a job's video, or nil while it is not ready. The caller closes
// it. The usage is the whole job's, each time.
func (m Model) Collect(ctx context.Context, ticket Ticket) (io.ReadCloser, transcript.Usage, error) {
	if !m.owns(m.jobURL(ticket)) {
		return nil, transcript.Usage{}, m.failure("its address has changed since the job began")
	}
	var reply jobReply
	if err := m.get(ctx, m.jobURL(ticket), &reply); err != nil {
		return nil, transcript.Usage{}, err
	}
	video, err := m.outcome(ctx, ticket, reply)
	return video, transcript.Usage{Input: reply.Usage.Input, Output: reply.Usage.Output + reply.Usage.Thoughts}, err
}

func (m Model) outcome(ctx context.Context, ticket Ticket, reply jobReply) (io.ReadCloser, error) {
	switch strings.ToLower(reply.Status) {
	case "queued", "in_queue", "starting", "processing", "in_progress":
		return nil, nil
	case "completed", "succeeded":
	default:
		return nil, m.failure(fmt.Sprintf("the job ended as %q. %s", reply.Status, append(reply.Errors, reply.Error)[0]))
	}
	switch m.Provider {
	case Fal:
		// fal has no failed status. A failed job's result may be a 5xx, which looks like a passing fault.
		if reply.Error != "" {
			return nil, m.failure(string(reply.Error))
		} else if err := m.get(ctx, ticket.Result, &reply); err != nil {
			return nil, err
		}
	case OpenAI, Compatible:
		reply.Video.URL = m.jobURL(ticket) + "/content"
	}
	video := reply.video()
	switch {
	case video.Data != nil:
		return held(video.Data), nil
	case video.URI == "":
		return nil, m.failure("the job ended with no video")
	case m.Provider == Gemini:
		return m.openGeminiFile(ctx, video.URI)
	}
	return m.open(ctx, video.URI)
}

func (r jobReply) video() interactionContent {
	for _, step := range r.Steps {
		for _, content := range step.Content {
			if content.Type == "video" {
				return content
			}
		}
	}
	var addresses []string
	if json.Unmarshal(r.Output, &addresses) == nil && len(addresses) > 0 {
		r.Video.URL = addresses[0]
	} else {
		_ = json.Unmarshal(r.Output, &r.Video.URL)
	}
	if r.Video.URL != "" {
		return interactionContent{URI: r.Video.URL}
	}
	return r.OutputVideo
}
