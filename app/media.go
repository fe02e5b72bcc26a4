package app

import "remora/features/studio"

func wireMedia(a *App) error {
	a.Add(studio.New(a.Sandbox))
	return nil
}
