package studio

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/hosted"
	"remora/internal/pricing"
	"remora/internal/transcript"
	"remora/locales"
	"remora/media"
	"remora/store"
	"remora/tools"
	"remora/tools/mediajob"
)

const (
	filmTool = "generate_video"
	// A job is given up this long after it was submitted, and only once it has been asked for again.
	longestFilming = 2 * time.Hour
)

type filmInput struct {
	Prompt      string `json:"prompt" min:"1" max:"4000"`
	Output      string `json:"output,omitempty"`
	Duration    int    `json:"duration,omitempty" jsonschema:"seconds" min:"1" max:"60"`
	AspectRatio string `json:"aspect_ratio,omitempty" enum:"16:9,9:16,1:1" default:"16:9"`
	Image       string `json:"image,omitempty" jsonschema:"a picture to start from"`
	Model       string `json:"model,omitempty" default:"auto"`
	Wait        bool   `json:"wait,omitempty" default:"true" jsonschema:"false returns at once; the video is sent when ready"`
	Pending     string `json:"pending,omitempty" jsonschema:"set by the system"`
}

func init() {
	tools.Register(tools.Spec[filmInput]{
		Name: filmTool, Capability: capability, Risk: approvals.Low, Unlocked: true, Stores: true, Programs: ffmpeg,
		Description: "Make a short video from a description with a video model. It takes minutes and costs money.",
		Assess:      assessFilm,
		Run:         try[filmInput](generateVideo).run,
		Resume: func(ctx context.Context, env *tools.Env, in filmInput, woken tools.Woken) (tools.Result, error) {
			// The state is a submitted video's id, or else the progress of an order that was refused.
			if strings.HasPrefix(woken.State, "{") {
				return try[filmInput](generateVideo).resumeOnce(ctx, env, in, woken)
			}
			return collectVideo(ctx, env, in, woken)
		},
	})
}

// assessFilm has a paid video ask, with its price. Waiting for one that was submitted is free, and can be repeated.
func assessFilm(ctx context.Context, env *tools.Env, in filmInput, a *tools.Assessment) error {
	a.Repeatable = in.Pending != ""
	if a.Repeatable {
		return nil
	}
	order, err := in.order(env)
	a.Refusal = err
	if err == nil {
		a.Refusal = mayGenerate(ctx, env, filmTool, order)
	}
	quote := env.Till().Quote(order)
	if a.Refusal != nil || quote.Free {
		return nil
	}
	lang, price := env.Settings.Language, pricing.Format(quote.Dollars)
	a.AlwaysAsks, a.Preview, a.Basis = true, in.Prompt, order.Model+price
	a.Title, a.Reason = locales.New("spending.video").With("Price", price), locales.New("spending.paid_to").Code("Model", order.Model)
	if quote.Assumed {
		a.Warnings = append(a.Warnings, locales.New("spending.price_assumed"))
	}
	place, total, err := env.Series(ctx, filmTool)
	a.Refusal = err
	if place < total {
		a.Warnings = append(a.Warnings, locales.New("spending.series").With("N", locales.Number(lang, place)).With("Total", locales.Number(lang, total)))
	}
	return nil
}

// order is for the video or, with no video model, for the stills that stand in for it.
func (in filmInput) order(env *tools.Env) (pricing.Order, error) {
	models, err := tools.Service[hosted.Services](env.Services).Videos.Choose(in.Model)
	if err != nil {
		return pricing.Order{}, err
	} else if len(models) > 0 {
		return models[0].Order(pricing.Seconds, float64(in.Duration)), nil
	}
	stills := len(shots)
	if in.Image != "" {
		stills--
	}
	model, err := stillsPainter(env)
	return model.Order(pricing.Pictures, float64(stills)), err
}

func generateVideo(ctx context.Context, env *tools.Env, in filmInput, sofar *progress) (tools.Result, error) {
	to, err := mediajob.CheckOutput(env, in.Output)
	if err != nil {
		return tools.Result{}, err
	}
	if in.Pending != "" {
		return collectVideo(ctx, env, in, tools.Woken{State: in.Pending})
	}
	job := mediajob.New(env)
	defer job.Close()
	models, err := tools.Service[hosted.Services](env.Services).Videos.Choose(in.Model)
	if err != nil {
		return tools.Result{}, err
	}
	if len(models) == 0 {
		return filmFromStills(ctx, env, job, in, to, sofar)
	}
	film := hosted.Film{Prompt: in.Prompt, Seconds: in.Duration, Shape: in.AspectRatio}
	if film.First, err = sourcePicture(ctx, job, in.Image, &media.Geometry{}); err != nil {
		return tools.Result{}, err
	}
	// A video is paid for as it is submitted, whatever becomes of it.
	var ticket hosted.Ticket
	paid, err := env.Till().Buy(ctx, models[0].Order(pricing.Seconds, float64(in.Duration)), func(*pricing.Order) (_ transcript.Usage, err error) {
		ticket, err = models[0].Submit(ctx, film)
		return transcript.Usage{}, err
	})
	if wait := sofar.postpone(env, hosted.Retryable(err, false)); wait != nil {
		return tools.Result{Wait: wait, Usage: paid}, nil
	} else if err != nil {
		return tools.Result{Usage: paid}, err
	}
	record := VideoJob{Model: models[0].String(), Job: ticket.ID, Status: ticket.Status, Result: ticket.Result, Cancel: ticket.Cancel, Submitted: time.Now()}
	result, background := filming(env.Call, record), !in.Wait && env.At != (chat.Address{})
	if background {
		result = tools.Textf("Pending as %s with %s. The video will be sent when it is ready.", env.Call, record.Model)
	}
	result.Usage = paid
	result.Commit = func(tx *store.Tx) {
		VideoJobs.Put(tx, env.Call, record)
		if background {
			in.Pending, in.Wait = env.Call, true
			tx.Post(store.ChildConversation("film", env.Call), in.followUp(env))
		}
	}
	return result, nil
}

// followUp is the run that waits for a video apart from the conversation. Its one call is already approved.
func (in filmInput) followUp(env *tools.Env) store.Event {
	args, _ := json.Marshal(in)                                            // plain data
	terms, _ := tools.Service[tools.Children](env.Services).Terms(env, "") // the run's own profile exists
	terms.Origin, terms.Scopes = store.FromButton, [][]string{{filmTool}}
	return store.Event{Kind: store.EventRequest, At: env.At, From: env.Run.Starter, Request: &store.Request{
		Calls:  []transcript.Call{{Name: filmTool, Args: string(args)}},
		Terms:  terms,
		Grants: []string{filmTool + ":" + approvals.Low.String()},
	}}
}

// filming waits a little, and longer as the job ages.
func filming(id string, film VideoJob) tools.Result {
	age := time.Since(film.Submitted)
	status := locales.New("hosted.filming").With("Model", film.Model).With("Elapsed", media.Clock(age.Round(time.Second).Seconds()))
	return tools.Result{Wait: &tools.Wait{Until: time.Now().Add(min(time.Second+age/4, 30*time.Second)), State: id, Status: status, Abandon: KindVideoJob}}
}

func collectVideo(ctx context.Context, env *tools.Env, in filmInput, woken tools.Woken) (tools.Result, error) {
	var film VideoJob
	err := env.Records.View(ctx, func(tx *store.Tx) error {
		film, _ = VideoJobs.Get(tx, woken.State)
		if film.Job == "" {
			return errors.New("no such video is pending; leave pending out")
		}
		return nil
	})
	if err != nil {
		return tools.Result{}, err
	}
	job := mediajob.New(env)
	defer job.Close()
	video, usage, err := fetchFilm(ctx, env, job, film)
	waiting := err == nil && video.Path == "" || errors.Is(err, hosted.ErrPassing)
	if waiting && time.Since(film.Submitted) < longestFilming {
		return filming(woken.State, film), nil
	} else if waiting {
		err = locales.New("hosted.gave_up").With("Model", film.Model).Code("Job", film.Job)
	}
	var result tools.Result
	if err == nil {
		result, err = deliverFilm(ctx, env, job, in, video)
		result.Text += fmt.Sprintf(" It is by %s.", film.Model)
	}
	if model, err := filmer(tools.Service[hosted.Services](env.Services), film); err == nil {
		result.Usage = env.Till().Settle(ctx, model.Order(pricing.Seconds, float64(in.Duration)), usage)
	}
	result.Commit = func(tx *store.Tx) { VideoJobs.Delete(tx, woken.State) }
	return result, err
}

func deliverFilm(ctx context.Context, env *tools.Env, job *media.Job, in filmInput, video media.File) (tools.Result, error) {
	to, _ := mediajob.CheckOutput(env, in.Output)
	step, format := media.Step{Operation: "convert"}, cmp.Or(to.Format, "mp4")
	// Some providers make no squares.
	if in.AspectRatio == "1:1" && video.Width != video.Height {
		step.Crop = in.AspectRatio
	}
	if format != video.Format || step.Crop != "" {
		made, err := job.Edit(ctx, video, []media.Step{step}, format)
		if err != nil {
			return tools.Result{}, err
		}
		video = made[0]
	}
	return publish(ctx, env, video, generated(to, in.Prompt, video.Format))
}

func ticketOf(film VideoJob) hosted.Ticket {
	return hosted.Ticket{ID: film.Job, Status: film.Status, Result: film.Result, Cancel: film.Cancel}
}

// fetchFilm returns a file with no Path while the job is not done.
func fetchFilm(ctx context.Context, env *tools.Env, job *media.Job, film VideoJob) (media.File, transcript.Usage, error) {
	model, err := filmer(tools.Service[hosted.Services](env.Services), film)
	if err != nil {
		return media.File{}, transcript.Usage{}, err
	}
	content, usage, err := model.Collect(ctx, ticketOf(film))
	if content == nil || err != nil {
		return media.File{}, usage, err
	}
	defer content.Close()
	video, err := job.Import(ctx, film.Model, content)
	if err == nil && video.Kind != media.Video && video.Kind != media.Animation {
		err = locales.New("hosted.not_media").With("Model", film.Model)
	}
	return video, usage, err
}

// filmer returns the model that was given a job.
func filmer(services hosted.Services, film VideoJob) (hosted.Model, error) {
	models, err := services.Videos.Choose(film.Model)
	if err != nil {
		return hosted.Model{}, err
	}
	return models[0], nil
}
