package app

import (
	"remora/internal/setting"
	"remora/tools/artifacts"
	"remora/tools/artifacts/storage"
)

func wireArtifacts(a *App) error {
	a.AddTools(artifacts.New(setting.Read[storage.S3](a.Config.Source), a.Config.Data, a.Log))
	return nil
}
