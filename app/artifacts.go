package app

import (
	"context"
	"time"

	"remora/app/config"
	"remora/internal/chat"
	"remora/locales"
	"remora/tools"
	"remora/tools/artifacts/storage"
)

// Bucket returns the settings for S3, which name no bucket if artifacts are kept on disk.
func Bucket() storage.S3 {
	return storage.S3{
		Bucket: config.Get("REMORA_S3_BUCKET"), Endpoint: config.Get("REMORA_S3_ENDPOINT"), Region: config.Get("REMORA_S3_REGION"),
		AccessKey: config.Get("REMORA_S3_ACCESS_KEY"), SecretKey: config.Get("REMORA_S3_SECRET_KEY"),
	}
}

func wireArtifacts(a *App) error {
	s3 := Bucket()
	kept := storage.New(a.Config.Data, s3)
	tools.Provide(a.Services, kept)
	a.Eraser.Also = append(a.Eraser.Also, func(ctx context.Context, id chat.ID) error {
		ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
		defer cancel()
		if err := kept.Erase(ctx, id); err != nil {
			a.Log.Error("a chat's artifacts were not erased", "chat", id, "error", err)
			return locales.New("artifacts.not_erased")
		}
		return nil
	})
	if s3.Bucket != "" {
		a.addCheck("Artifacts", func(ctx context.Context) (string, error) {
			_, err := kept.List(ctx, operatorChat, "")
			return "the bucket " + s3.Bucket, err
		})
	}
	return nil
}
