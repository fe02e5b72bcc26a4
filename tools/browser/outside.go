package browser

import (
	"context"

	"remora/approvals"
	"remora/locales"
	"remora/tools"
)

func assessOutside(_ context.Context, env *tools.Env, a *tools.Assessment, t target, _ bool) {
	if env.Outside {
		a.Risk, a.Reason = approvals.High, locales.New("browser.unseen")
	}
}
