package app

import (
	"remora/adapters/console"
	"remora/features/api"
)

// wireRunner follows the console, whose token guards the operator's routes.
func wireRunner(a *App) error {
	if c, ok := a.Adapters["console"].(*console.Console); ok {
		r := &api.Runner{
			Store: a.Store, Gate: a.Gate, Access: a.Access, Skills: a.Skills, Log: a.Log,
			Operator: console.Owner, Mode: string(a.Config.Mode), PublicURL: a.Config.PublicURL,
		}
		r.Route(a.Mux, c.Handle)
	}
	return nil
}
