package app

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/internal/config"
	"remora/runtime/money"
)

// wireMoney comes after the models, whose names it checks.
func wireMoney(a *App) (err error) {
	if err := errors.Join(a.Config.Section("prices", &a.Money.Prices), a.Config.Section("caps", &a.Money.Caps)); err != nil {
		return err
	}
	caps := a.Money.Caps
	if slices.ContainsFunc([]money.Cap{caps.Run, caps.Person, caps.Overall}, func(c money.Cap) bool { return c.Tokens < 0 || c.Dollars < 0 }) {
		return errors.New("caps: a cap cannot be negative")
	}
	window := a.Agent.ContextTokens
	for _, name := range a.Models.Order {
		if _, priced := a.Money.Prices[name]; !priced && caps.InDollars() {
			return fmt.Errorf("caps in dollars need a price for each model: add [prices.%q] with input and output", name)
		}
		// Models behind a compatible server are often small, and some cut an overflow silently.
		if strings.HasPrefix(name, "compatible/") {
			window = 32_000
		}
	}
	a.Agent.ContextTokens, err = config.Number("REMORA_CONTEXT_TOKENS", window)
	return err
}
