// Package artifacts holds the tools that keep a chat's files apart from its workspace.
package artifacts

import (
	"context"
	"log/slog"
	"time"

	"remora/internal/chat"
	"remora/internal/doctor"
	"remora/locales"
	"remora/tools"
	"remora/tools/artifacts/storage"
)

const capability = "artifacts"

type service struct{ kept *storage.Store }

// New returns the tools, on the data folder or on the bucket that s3 names.
func New(s3 storage.S3, data string, log *slog.Logger) tools.Bundle {
	s := &service{storage.New(data, s3)}
	bundle := tools.Bundle{
		Capabilities: []tools.Capability{{Name: capability, OptIn: true, Summary: "keep finished files outside the workspace, and fetch them again"}},
		Tools:        []*tools.Tool{s.getArtifactTool(), s.listArtifactsTool(), s.saveArtifactTool()},
		Erase: func(ctx context.Context, id chat.ID) error {
			ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
			defer cancel()
			if err := s.kept.Erase(ctx, id); err != nil {
				log.Error("a chat's artifacts were not erased", "chat", id, "error", err)
				return locales.New("artifacts.not_erased")
			}
			return nil
		},
	}
	if s3.Bucket != "" {
		bundle.Checks = []doctor.Check{{Name: "Artifacts", Run: func(ctx context.Context) (string, error) {
			_, err := s.kept.List(ctx, "cli", "")
			return "the bucket " + s3.Bucket, err
		}}}
	}
	return bundle
}
