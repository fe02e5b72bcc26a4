package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"remora/locales"
	"remora/store"
)

// refusal is an error of the caller's making.
type refusal struct {
	status int
	locales.Text
}

type failure struct {
	Error string `json:"error"`
}

// api serves a function's result as JSON.
func api[T any](c *Console, answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if result, err := answer(r); err != nil {
			c.fail(w, r, err)
		} else {
			writeJSON(w, http.StatusOK, result)
		}
	}
}

func (c *Console) fail(w http.ResponseWriter, r *http.Request, err error) {
	problem, expected := errors.AsType[refusal](err)
	if !expected {
		problem = refusal{http.StatusInternalServerError, locales.New("intake.failed").Nest("Reason", locales.Explain(err))}
		if r.Context().Err() == nil {
			c.options.Log.Error("a console request failed", "route", r.Pattern, "error", err)
		}
	}
	writeJSON(w, problem.status, failure{problem.Plain(c.Language(r))})
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// Language is the one to answer a request in: the chat's, or else the browser's.
func (c *Console) Language(r *http.Request) string {
	var chosen string
	// The browser's language does when the store cannot be read.
	_ = c.options.Store.View(r.Context(), home.Mint(), func(tx *store.Tx) error {
		chosen = chatLanguage(tx)
		return nil
	})
	return cmp.Or(chosen, locales.Match(r.Header.Get("Accept-Language")))
}

// chatLanguage is empty until the chat has one.
func chatLanguage(tx *store.Tx) string {
	if language := store.Settings.Get(tx).Language; language != "" {
		return locales.Match(language)
	}
	return ""
}
