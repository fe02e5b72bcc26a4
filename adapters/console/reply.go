package console

import (
	"cmp"
	"encoding/json"
	"errors"
	"net/http"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// refusal is an error of the caller's making.
type refusal struct {
	status int
	locales.Text
}

// api serves a function's result as JSON.
func api[T any](s *server, answer func(*http.Request) (T, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		result, err := answer(r)
		s.Reply(w, r, result, err)
	}
}

// Reply answers with a value as JSON or, if there is an error, with that.
func (s *server) Reply(w http.ResponseWriter, r *http.Request, value any, err error) {
	if err == nil {
		writeJSON(w, http.StatusOK, value)
		return
	}
	problem, expected := errors.AsType[refusal](err)
	if !expected {
		problem = refusal{http.StatusInternalServerError, locales.New("inbox.failed").Nest("Reason", locales.Explain(err))}
		if r.Context().Err() == nil {
			s.log.Error("a console request failed", "route", r.Pattern, "error", err)
		}
	}
	s.Refuse(w, r, problem.status, problem.Text)
}

// Refuse answers with a sentence that the page shows.
func (s *server) Refuse(w http.ResponseWriter, r *http.Request, status int, why locales.Text) {
	writeJSON(w, status, map[string]string{"error": why.Plain(s.Language(r))})
}

func writeJSON[T any](w http.ResponseWriter, status int, value T) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value)
}

// Language is the one to answer a request in: the chat's, or else the browser's.
func (s *server) Language(r *http.Request) string {
	var chosen string
	// If the store cannot be read, the browser's language is used.
	_ = s.store.Read(r.Context(), home.InitialID(), func(tx *store.Tx) { chosen = chatLanguage(tx) })
	return cmp.Or(chosen, locales.Match(r.Header.Get("Accept-Language")))
}

// chatLanguage is empty until the chat has one.
func chatLanguage(tx *store.Tx) string {
	if language := store.Settings.Get(tx).Language; language != "" {
		return locales.Match(language)
	}
	return ""
}

func (s *server) user(r *http.Request) chat.User {
	language := s.Language(r)
	return chat.User{ID: Owner, Name: locales.New("console.owner").Plain(language), Language: language}
}
