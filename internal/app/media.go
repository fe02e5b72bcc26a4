package app

import (
	"remora/runtime/onetap"
	"remora/tools"
	mediatools "remora/tools/media"
)

// wireMedia offers edits by button, for received files and under results.
func wireMedia(a *App) error {
	onetap.Add(a.Intake)
	tools.Provide[mediatools.NextEdits](a.Services, onetap.Choices)
	return nil
}
