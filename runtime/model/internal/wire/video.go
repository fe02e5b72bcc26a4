package wire

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/url"
	"strings"

	"remora/runtime/model"
)

// Submit posts the order for a video, and returns its job's ticket.
func Submit(ctx context.Context, m model.Model, path string, body any) (model.Ticket, error) {
	var reply struct {
		model.Ticket
		RequestID string `json:"request_id"`
	}
	err := Post(ctx, m, path, body, &reply)
	reply.ID += reply.RequestID
	if err == nil && reply.ID == "" {
		err = m.Failure("it gave no job id")
	}
	return reply.Ticket, err
}

// ModelPath splits "owner/name:version" into a path for an address and the version, if any.
func ModelPath(m model.Model) (path, version string, err error) {
	name, version, _ := strings.Cut(m.Name, ":")
	if strings.Contains(name, "..") {
		return "", "", m.Failure("that is not a model's name")
	}
	return "/" + (&url.URL{Path: name}).EscapedPath(), version, nil
}

// JobState is what providers say of a video job. One that says more embeds it in its own reply.
type JobState struct {
	Status string
	Error  Problem
	Errors []Problem
	// The models of a hosting service name their video in one of these. Output is an address, or a list of them.
	Video  struct{ URL string }
	Output json.RawMessage
}

func (s *JobState) state() *JobState { return s }

// Poll asks after a job, and reports whether it is done. A job that ended badly is an error.
func Poll(ctx context.Context, m model.Model, address string, reply interface{ state() *JobState }) (done bool, err error) {
	if !Owns(m, address) {
		return false, m.Failure("its address has changed since the job began")
	}
	if err := Get(ctx, m, address, reply); err != nil {
		return false, err
	}
	job := reply.state()
	switch strings.ToLower(job.Status) {
	case "queued", "in_queue", "starting", "processing", "in_progress":
		return false, nil
	case "completed", "succeeded":
		return true, nil
	}
	return false, m.Failure(fmt.Sprintf("the job ended as %q. %s", job.Status, append(job.Errors, job.Error)[0]))
}

// VideoURL returns the video's address, if there is one.
func (s *JobState) VideoURL() string {
	var addresses []string
	if json.Unmarshal(s.Output, &addresses) == nil && len(addresses) > 0 {
		return addresses[0]
	}
	_ = json.Unmarshal(s.Output, &s.Video.URL)
	return s.Video.URL
}

// DownloadVideo fetches the result of a finished job.
func DownloadVideo(ctx context.Context, m model.Model, address string) (io.ReadCloser, error) {
	if address == "" {
		return nil, m.Failure("the job ended with no video")
	}
	return Download(ctx, m, address)
}

// Cancel sends the request that drops a job.
func Cancel(ctx context.Context, m model.Model, method, address string) error {
	resp, err := send(ctx, m, method, address, nil)
	if err != nil {
		return err
	}
	return resp.Body.Close()
}
