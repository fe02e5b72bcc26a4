package billing

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"remora/internal/doctor"
	"remora/internal/pricing"
	"remora/internal/transcript"
)

// CheckPrices is the doctor's line on whether the models' prices are known.
func (a *Accounts) CheckPrices(models []string) doctor.Check {
	return doctor.Check{Name: "Prices", Run: func(context.Context) (string, error) {
		unknown := slices.DeleteFunc(slices.Clone(models), func(name string) bool {
			return a.Prices.Cost(pricing.Order{Model: name, Local: a.Local(name)}, transcript.Usage{Input: 1}).Assumed == 0
		})
		if len(unknown) > 0 {
			return "", doctor.Note(fmt.Sprintf("none is known for %s, so a high one counts unless the provider reports the cost; add [prices.%q] to remora.toml",
				strings.Join(unknown, ", "), unknown[0]))
		}
		return "as of " + pricing.Dated, nil
	}}
}
