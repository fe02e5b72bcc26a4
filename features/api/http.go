package api

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
)

// largestBody bounds any request that is not a skill.
const largestBody = 4 << 20

// refusal is a fault of the caller's, with its HTTP status.
type refusal struct {
	status  int
	Message string `json:"error"`
}

func (r refusal) Error() string { return r.Message }

func refuse(status int, format string, args ...any) error {
	return refusal{status, fmt.Sprintf(format, args...)}
}

func (r *service) handle(serve func(http.ResponseWriter, *http.Request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		err := serve(w, req)
		if err == nil {
			return
		}
		problem, expected := errors.AsType[refusal](err)
		if tooBig, ok := errors.AsType[*http.MaxBytesError](err); ok {
			problem = refusal{http.StatusRequestEntityTooLarge, fmt.Sprintf("the body is over %d MiB", tooBig.Limit>>20)}
		} else if !expected {
			problem = refusal{http.StatusInternalServerError, "the bot could not do this; its log says why"}
			if req.Context().Err() == nil {
				r.engine.Log.Error("a request failed", "route", req.Pattern, "error", err)
			}
		}
		_ = reply(w, problem.status, problem)
	})
}

// reply returns nil, since a caller who has gone cannot be told anything else.
func reply[T any](w http.ResponseWriter, status int, value T) error {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	out := json.NewEncoder(w)
	out.SetEscapeHTML(false)
	_ = out.Encode(value)
	return nil
}

// readText drops the byte order mark that Windows editors write.
func readText(w http.ResponseWriter, req *http.Request) (string, error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, req.Body, largestBody))
	return strings.TrimPrefix(string(body), "\uFEFF"), err
}

func readJSON[T any](w http.ResponseWriter, req *http.Request) (value T, err error) {
	body, err := readText(w, req)
	if err != nil {
		return value, err
	}
	in := json.NewDecoder(strings.NewReader(body))
	in.DisallowUnknownFields()
	if err = in.Decode(&value); err == nil && in.More() {
		err = errors.New("more follows it")
	}
	if err != nil {
		return value, refuse(http.StatusBadRequest, "the body must be one JSON object: %s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return value, nil
}
