package pools

import (
	"context"
	"time"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
)

type postInput struct {
	Message string `json:"message" min:"1" max:"4000"`
	To      string `json:"to,omitempty" jsonschema:"one profile; by default everyone"`
	Pool    string `json:"pool,omitempty" jsonschema:"needed if you are in several"`
}

func init() {
	tools.Register(tools.Spec[postInput]{
		Name: "pool_post", Capability: "pool", Risk: approvals.Low, Unlocked: true,
		Description: "Put a message on a pool's board. Others see it when they read their inbox.",
		Assess: func(_ context.Context, env *tools.Env, in postInput, a *tools.Assessment) error {
			seat, err := Find(env, in.Pool)
			if err != nil {
				return err
			}
			a.Title, a.Preview, a.Subjects = locales.New("pool.post").Code("Pool", seat.Name), in.Message, []string{seat.Name}
			return seat.CheckPost(in.To)
		},
		Run: func(ctx context.Context, env *tools.Env, in postInput) (tools.Result, error) {
			seat, err := Find(env, in.Pool)
			if err != nil {
				return tools.Result{}, err
			}
			seq, err := seat.Post(ctx, PoolPost{At: time.Now(), Chat: env.Chat, To: in.To, Text: in.Message, Outside: env.Outside})
			return tools.Textf("Posted #%d to %s.", seq, seat.Name), err
		},
	})
}
