// Package compatible speaks Chat Completions, as Ollama, llama.cpp, OpenRouter,
// DeepSeek and many others do.
package compatible

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"

	"remora/runtime/model"
	"remora/runtime/model/internal/wire"
)

// Default is a model name that stands for the only model that the server has.
const Default = "default"

type provider struct {
	api  wire.API
	only atomic.Pointer[string]
}

// New returns the provider.
func New(at model.Endpoint) model.Provider { return &provider{api: wire.NewAPI(at)} }

func (p *provider) Stream(ctx context.Context, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{onText: onText, enough: req.Enough}
	name, err := p.resolve(ctx, wire.ModelName(req))
	if err == nil {
		err = p.api.Call(ctx, "/chat/completions", newRequest(name, req), r.take)
	}
	if failure, ok := errors.AsType[*model.Error](err); ok && unparsed(failure.Detail) {
		r.finished, r.finish = true, model.Malformed
	}
	if r.finished {
		err = nil // only the token counts can be missing
	} else if err == nil {
		err = wire.ErrUnfinished
	}
	return r.reply(), wire.Failure(ctx, err, p.api.Key)
}

// unparsed tells how llama.cpp, Ollama and Groq report a call that they could not read.
func unparsed(detail string) bool {
	detail = strings.ToLower(detail)
	return strings.Contains(detail, "parse tool call") || strings.Contains(detail, "parsing tool call") || strings.Contains(detail, "failed to call a function")
}

func (p *provider) resolve(ctx context.Context, name string) (string, error) {
	if name != Default {
		return name, nil
	} else if only := p.only.Load(); only != nil {
		return *only, nil
	}
	var list struct {
		Data []struct{ ID string }
	}
	err := p.api.Call(ctx, "/models", nil, func(data []byte) (bool, error) { return true, json.Unmarshal(data, &list) })
	if err != nil {
		return "", err
	}
	if len(list.Data) != 1 {
		names := []string{"compatible/NAME"}
		for i, m := range list.Data[:min(5, len(list.Data))] {
			names = append(names[:i], "compatible/"+m.ID)
		}
		detail := fmt.Sprintf("the server has %d models, so name one: %s", len(list.Data), strings.Join(names, ", "))
		return "", &model.Error{Fault: model.NoModel, Detail: detail}
	}
	p.only.Store(&list.Data[0].ID)
	return list.Data[0].ID, nil
}
