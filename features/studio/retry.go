package studio

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"remora/internal/outage"
	"remora/locales"
	"remora/store"
	"remora/tools"
)

// progress is what a call saves between its tries while a model is down.
type progress struct {
	Wait outage.Wait `json:"wait"`
	// Files and Text are the pictures already paid for, and their lines for the model.
	Files []tools.File `json:"files,omitempty"`
	Text  string       `json:"text,omitempty"`

	began time.Time
}

// postpone returns the wait before the next try, or nil if err is no outage or has lasted too long.
// The step card shows it, with its Stop button.
func (p *progress) postpone(env *tools.Env, err error) *tools.Wait {
	failure, ok := errors.AsType[outage.Error](err)
	if !ok || !env.TriesAgain(&p.Wait, p.began, failure.Asked) {
		return nil
	}
	wait := &tools.Wait{Until: p.Wait.Until}
	p.Wait.Tell()
	if p.Wait.Told {
		wait.Status = locales.New("retry.model_down")
	}
	state, _ := json.Marshal(p) // plain data
	wait.State = string(state)
	return wait
}

// try is one go at a call that may be postponed.
type try[In any] func(context.Context, *tools.Env, In, *progress) (tools.Result, error)

// run is the tool's Run.
func (t try[In]) run(ctx context.Context, env *tools.Env, in In) (tools.Result, error) {
	return t(ctx, env, in, &progress{began: time.Now()})
}

// resume is the Resume of a tool that may run twice.
func (t try[In]) resume(ctx context.Context, env *tools.Env, in In, woken tools.Woken) (tools.Result, error) {
	sofar := &progress{began: time.Now()}
	if err := json.Unmarshal([]byte(woken.State), sofar); err != nil {
		return tools.Result{}, err
	}
	return t(ctx, env, in, sofar)
}

// resumeOnce is the Resume of a tool that pays. A try that a crash cut off may have placed its order, so it is not repeated.
func (t try[In]) resumeOnce(ctx context.Context, env *tools.Env, in In, woken tools.Woken) (tools.Result, error) {
	once := func(ctx context.Context, env *tools.Env, in In, sofar *progress) (tools.Result, error) {
		err := env.Records.Update(ctx, func(tx *store.Tx) error {
			key := fmt.Sprint("try/", env.Call, "/", sofar.Wait.Failures)
			if _, begun := store.Seen.Get(tx, key); begun {
				return locales.New("retry.cut_off")
			}
			store.Seen.Put(tx, key, time.Now())
			return nil
		})
		switch {
		case err == nil:
			return t(ctx, env, in, sofar)
		case len(sofar.Files) > 0:
			return tools.Result{Files: sofar.Files, Text: fmt.Sprintf("%sThe next picture failed: %v", sofar.Text, err)}, nil
		}
		return tools.Result{}, err
	}
	return try[In](once).resume(ctx, env, in, woken)
}
