package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/app/config"
	"remora/internal/doctor"
	"remora/internal/pricing"
	"remora/internal/transcript"
	"remora/runtime/billing"
)

// wireMoney comes after the models, which know which of them are local.
func wireMoney(a *App) (err error) {
	var caps billing.Settings
	if err := errors.Join(a.Config.Section("prices", &a.Billing.Prices), a.Config.Section("caps", &caps), a.Billing.Prices.Check()); err != nil {
		return err
	}
	if a.Billing.Caps, err = caps.Caps(); err != nil {
		return err
	}
	a.Billing.Local, a.Billing.Shared = a.Models.Local, a.Board != nil
	a.addCheck("Prices", a.checkPrices)
	a.Agent.ContextTokens, err = config.Number("REMORA_CONTEXT_TOKENS", 0)
	return err
}

func (a *App) checkPrices(context.Context) (string, error) {
	unknown := slices.DeleteFunc(slices.Clone(a.Models.Order), func(name string) bool {
		return a.Billing.Prices.Cost(pricing.Order{Model: name, Local: a.Billing.Local(name)}, transcript.Usage{Input: 1}).Assumed == 0
	})
	if len(unknown) > 0 {
		return "", doctor.Note(fmt.Sprintf("none is known for %s, so a high one counts unless the provider reports the cost; add [prices.%q] to remora.toml",
			strings.Join(unknown, ", "), unknown[0]))
	}
	return "as of " + pricing.Dated, nil
}
