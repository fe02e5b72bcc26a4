// Package gemini speaks Google's Gemini API.
package gemini

import (
	"context"
	"net/url"
	"strings"

	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

type provider struct{ api wire.API }

// New returns the provider. It does nothing until the first call.
func New(at model.Endpoint) model.Provider {
	api := wire.NewAPI(at)
	api.KeyHeader = "X-Goog-Api-Key"
	return provider{api}
}

func (p provider) Stream(ctx context.Context, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{onText: onText}
	// v1 lacks the preview models and the -latest aliases.
	path := "/v1beta/" + resource(wire.ModelName(req)) + ":streamGenerateContent?alt=sse"
	err := p.api.Call(ctx, path, body(req), func(data []byte) (bool, error) { return false, r.take(data) })
	if err == nil && !r.finished {
		err = wire.ErrUnfinished
	}
	return r.reply(), wire.Failure(ctx, err, p.api.Key)
}

func resource(name string) string {
	if tuned, ok := strings.CutPrefix(name, "tunedModels/"); ok {
		return "tunedModels/" + url.PathEscape(tuned)
	}
	return "models/" + url.PathEscape(strings.TrimPrefix(name, "models/"))
}
