package studio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"remora/internal/netguard"
	"remora/internal/outage"
	"remora/internal/transcript"
	"remora/media"
	"remora/tools"
	"remora/tools/mediajob"
	"remora/tools/outside"
)

const largestViewed = 30 << 20

// Vision is the service that asks the chat's model about a picture.
type Vision func(ctx context.Context, env *tools.Env, picture transcript.Image, question string) (tools.Result, error)

type viewInput struct {
	Path     string `json:"path" jsonschema:"a picture or video in the workspace, or a picture's URL"`
	Question string `json:"question,omitempty"`
}

func (in viewInput) remote() bool { return strings.Contains(in.Path, "://") }

func init() {
	tools.Register(tools.Spec[viewInput]{
		Name: "view_image", Capability: capability, Repeatable: true, Programs: ffmpeg,
		Description: "Describe what a picture, or a video's first moment, shows. It changes nothing, and an edit does not need it.",
		Assess: func(ctx context.Context, env *tools.Env, in viewInput, a *tools.Assessment) error {
			if !in.remote() {
				return nil
			}
			address, err := outside.Parse(in.Path)
			if err != nil {
				return err
			}
			return outside.Assess(ctx, env, a, address, false)
		},
		Run:    try[viewInput](viewImage).run,
		Resume: try[viewInput](viewImage).resume,
	})
}

func viewImage(ctx context.Context, env *tools.Env, in viewInput, sofar *progress) (tools.Result, error) {
	job := mediajob.New(env)
	defer job.Close()
	var file media.File
	err := outage.Outlast(ctx, func() (err error) {
		file, err = in.open(ctx, env, job)
		return err
	})
	if err != nil {
		return tools.Result{}, err
	}
	preview, err := job.Preview(ctx, file, sourceSide)
	if err != nil {
		return tools.Result{}, err
	}
	picture, err := load(job, preview)
	if err != nil {
		return tools.Result{}, err
	}
	facts := file.Info
	if file.Kind == media.Video {
		file = preview
	}
	// Either way of reading may be missing here; the other still tells something.
	words, err := job.OCR(ctx, file, media.OCRLanguages(env.Settings.Language))
	if err != nil {
		words = fmt.Sprintf("(not read: %v)", err)
	}
	question := cmp.Or(in.Question, "Describe this picture in a few sentences.")
	result, err := tools.Service[Vision](env.Services)(ctx, env, transcript.Image{MIME: picture.MIME, Data: picture.Data}, question)
	if wait := sofar.postpone(env, err); wait != nil {
		return tools.Result{Wait: wait, Usage: result.Usage}, nil
	} else if err != nil {
		result.Text = fmt.Sprintf("(no description: %v)", err)
	}
	result.Text = fmt.Sprintf("%s: %s\nText in it: %s\nSeen: %s", in.Path, facts, cmp.Or(words, "none"), result.Text)
	result.Outside = in.remote() || words != ""
	return result, ctx.Err()
}

func (in viewInput) open(ctx context.Context, env *tools.Env, job *media.Job) (media.File, error) {
	if !in.remote() {
		return job.Open(ctx, in.Path)
	}
	address, err := outside.Parse(in.Path)
	if err != nil {
		return media.File{}, err
	}
	fetching, cancel := context.WithTimeout(ctx, time.Minute)
	defer cancel()
	req, err := http.NewRequestWithContext(fetching, http.MethodGet, address.String(), nil)
	if err != nil {
		return media.File{}, err
	}
	resp, err := tools.Service[*netguard.Guard](env.Services).Client().Do(req)
	if err != nil {
		return media.File{}, err
	}
	defer resp.Body.Close()
	if resp.StatusCode != http.StatusOK {
		return media.File{}, outage.Answered(resp, nil, fmt.Errorf("%s answered %s", address.Host, resp.Status))
	}
	file, err := job.Import(ctx, in.Path, http.MaxBytesReader(nil, resp.Body, largestViewed))
	if _, tooBig := errors.AsType[*http.MaxBytesError](err); tooBig {
		err = fmt.Errorf("%s is over the %d MB that can be viewed", in.Path, largestViewed>>20)
	}
	return file, err
}
