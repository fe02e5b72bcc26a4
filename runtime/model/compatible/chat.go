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

// server remembers which model Default stands for.
type server struct{ only atomic.Pointer[string] }

func (s *server) stream(ctx context.Context, at model.Endpoint, req model.Request, onText func(string)) (model.Reply, error) {
	r := reader{onText: onText, enough: req.Enough}
	name, err := s.resolve(ctx, at, wire.ModelName(req))
	if err == nil {
		err = wire.Stream(ctx, at, "/chat/completions", newRequest(name, req), r.take)
	}
	if failure, ok := errors.AsType[*model.Error](err); ok && isUnparsedCall(failure.Detail) {
		r.finished, r.finish = true, model.Malformed
	}
	if r.finished {
		err = nil // only the token counts can be missing
	} else if err == nil {
		err = wire.ErrUnfinished
	}
	return r.reply(), wire.Failure(ctx, err, at.Key)
}

// isUnparsedCall matches how llama.cpp, Ollama and Groq report a call that they could not read.
func isUnparsedCall(detail string) bool {
	detail = strings.ToLower(detail)
	return strings.Contains(detail, "parse tool call") || strings.Contains(detail, "parsing tool call") || strings.Contains(detail, "failed to call a function")
}

func (s *server) resolve(ctx context.Context, at model.Endpoint, name string) (string, error) {
	if name != Default {
		return name, nil
	} else if only := s.only.Load(); only != nil {
		return *only, nil
	}
	var list struct {
		Data []struct{ ID string }
	}
	err := wire.Stream(ctx, at, "/models", nil, func(data []byte) (bool, error) { return true, json.Unmarshal(data, &list) })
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
	s.only.Store(&list.Data[0].ID)
	return list.Data[0].ID, nil
}
