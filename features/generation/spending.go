package generation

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

// mayOrder returns why a tool may not place an order now.
func (s *service) mayOrder(ctx context.Context, env *tools.Env, tool string, order pricing.Order) error {
	till := env.Till()
	// A guest may spend only if their profile names the tool. Granting its whole capability is not enough.
	granted := slices.ContainsFunc(s.profiles.Defined[profile.Guest].Tools, func(selector string) bool {
		return strings.HasPrefix(selector, "generate_") && env.Scope.Select([]string{selector}).Find(tool) != nil
	})
	if env.Run.Starter.Role == chat.Guest && !till.Quote(order).Free && !granted {
		return locales.New("spending.not_for_guests")
	}
	return till.Check(ctx, order)
}
