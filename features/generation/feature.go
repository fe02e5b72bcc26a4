// Package generation makes pictures and video with the providers' models. It never
// repeats an order that may have been paid for.
package generation

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/netguard"
	"remora/internal/pricing"
	"remora/locales"
	"remora/runtime/engine"
	"remora/runtime/model"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
	"remora/tools/mediajob"
)

// Settings choose the models.
type Settings struct {
	Images []string `env:"REMORA_IMAGE_MODEL" group:"Generation" help:"The models for pictures, as PROVIDER/NAME, or none. By default they follow the keys that are set. See docs/generation.md."`
	Videos []string `env:"REMORA_VIDEO_MODEL" help:"The same for video."`
}

type service struct {
	providers      model.Providers
	images, videos model.Models
	store          *store.Store
	profiles       *profile.Set
	children       tools.Children
	next           mediajob.NextEdits
	log            *slog.Logger
}

// New returns generate_image and generate_video, and the work of cancelling a video.
func New(settings Settings, providers model.Providers, guard *netguard.Guard, next mediajob.NextEdits,
	records *store.Store, profiles *profile.Set, children tools.Children, log *slog.Logger,
) (engine.Feature, error) {
	images, err := providers.Models(model.ForImages, settings.Images, guard.Client())
	if err != nil {
		return engine.Feature{}, fmt.Errorf("REMORA_IMAGE_MODEL: %w", err)
	}
	videos, err := providers.Models(model.ForVideos, settings.Videos, guard.Client())
	if err != nil {
		return engine.Feature{}, fmt.Errorf("REMORA_VIDEO_MODEL: %w", err)
	}
	s := &service{providers, images, videos, records, profiles, children, next, log}
	return engine.Feature{
		Bundle: tools.Bundle{Tools: []*tools.Tool{s.imageTool(), s.videoTool()}},
		Work:   map[store.Kind]scheduler.Handler{kindCancelVideo: s.cancelVideo},
	}, nil
}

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
