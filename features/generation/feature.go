// Package generation makes pictures and video with the providers' models. It never
// repeats an order that may have been paid for.
package generation

import (
	"log/slog"

	"remora/approvals/profile"
	"remora/internal/hosted"
	"remora/runtime/engine"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
	"remora/tools/mediajob"
)

type service struct {
	images, videos hosted.Models
	store          *store.Store
	profiles       *profile.Set
	children       tools.Children
	next           mediajob.NextEdits
	log            *slog.Logger
}

// New returns generate_image and generate_video, and the work of cancelling a video.
func New(models hosted.Services, records *store.Store, profiles *profile.Set, children tools.Children, next mediajob.NextEdits, log *slog.Logger) engine.Feature {
	s := &service{models.Images, models.Videos, records, profiles, children, next, log}
	return engine.Feature{
		Bundle: tools.Bundle{Tools: []*tools.Tool{s.imageTool(), s.videoTool()}},
		Work:   map[store.Kind]scheduler.Handler{kindCancelVideo: s.cancelVideo},
	}
}
