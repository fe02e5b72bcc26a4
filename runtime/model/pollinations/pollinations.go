// Package pollinations makes pictures at a public service that needs no key.
package pollinations

import (
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"net/url"

	"remora/internal/setting"
	"remora/internal/transcript"
	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// Settings move the service.
type Settings struct {
	URL setting.URL `env:"POLLINATIONS_BASE_URL" group:"Generation" envDefault:"https://image.pollinations.ai" help:"The address of Pollinations, which is used only if REMORA_IMAGE_MODEL names it."`
}

// New describes the provider.
func New(s Settings) model.Provider {
	return model.Provider{
		Name: "pollinations", Endpoint: model.Endpoint{URL: string(s.URL), URLVariable: "POLLINATIONS_BASE_URL"},
		Image: image, OnRequest: []model.Job{model.ForImages},
		RefusesImage: func(r model.ImageRequest) bool { return r.Source != nil }, ImageLimit: "the keyless service no picture",
	}
}

func image(ctx context.Context, m model.Model, r model.ImageRequest) (io.ReadCloser, transcript.Usage, error) {
	query := url.Values{"model": {m.Name}, "nologo": {"true"}, "private": {"true"}, "seed": {fmt.Sprint(rand.Int32())}}
	if r.Width > 0 {
		query.Set("width", fmt.Sprint(r.Width))
		query.Set("height", fmt.Sprint(r.Height))
	}
	picture, err := wire.Download(ctx, m, m.Provider.URL+"/prompt/"+url.PathEscape(r.Prompt)+"?"+query.Encode())
	return picture, transcript.Usage{}, err
}
