package introspection

import (
	"context"
	"time"

	"remora/tools"
)

func init() {
	tools.Register(tools.Spec[struct{}]{
		Name: "time_now", Capability: "introspection", Repeatable: true,
		Description: "The present date and time in this chat's time zone.",
		Run: func(_ context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
			zone, known := env.Zone()
			now := time.Now().In(zone)
			result := tools.Textf("%s, %s (%s)", now.Weekday(), now.Format(time.RFC3339), zone)
			if !known {
				result.Text += "\nThis chat's own time zone is not set."
			}
			return result, nil
		},
	})
}
