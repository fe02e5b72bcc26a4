package studio

import (
	"context"
	"slices"
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/pricing"
	"remora/locales"
	"remora/tools"
)

// mayGenerate returns why a generating tool may not place an order now.
func mayGenerate(ctx context.Context, env *tools.Env, tool string, order pricing.Order) error {
	till := env.Till()
	if env.Run.Starter.Role == chat.Guest && !till.Quote(order).Free && !grantedToGuests(env, tool) {
		return locales.New("spending.not_for_guests")
	}
	return till.Check(ctx, order)
}

// grantedToGuests reports whether the guests' profile names a tool. Its whole capability is no grant to spend.
func grantedToGuests(env *tools.Env, tool string) bool {
	selectors := tools.Service[*profile.Set](env.Services).Defined[profile.Guest].Tools
	return slices.ContainsFunc(selectors, func(selector string) bool {
		return strings.HasPrefix(selector, "generate_") && env.Scope.Select([]string{selector}).Find(tool) != nil
	})
}
