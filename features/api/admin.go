package api

import (
	"errors"
	"io"
	"net/http"
	"reflect"

	"remora/approvals/profile"
)

// Skills is the library that the operator's routes manage. An S describes a skill, as JSON.
type Skills[S any] struct {
	Library interface {
		List() ([]S, error)
		Add(io.Reader) (S, error)
		Delete(name string) error
	}
	// MostBytes is all that Add reads.
	MostBytes int64
	// The Library's errors wrap these if the caller is at fault.
	ErrUnknown, ErrInvalid, ErrInUse error
}

func (s Skills[S]) list(w http.ResponseWriter, _ *http.Request) error {
	list, err := s.Library.List()
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, map[string][]S{"skills": append([]S{}, list...)})
}

func (s Skills[S]) add(w http.ResponseWriter, req *http.Request) error {
	if req.ContentLength > s.MostBytes {
		return &http.MaxBytesError{Limit: s.MostBytes}
	}
	skill, err := s.Library.Add(req.Body)
	if err != nil {
		return s.refusal(err)
	}
	return reply(w, http.StatusCreated, skill)
}

func (s Skills[S]) delete(w http.ResponseWriter, req *http.Request) error {
	if err := s.Library.Delete(req.PathValue("name")); err != nil {
		return s.refusal(err)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func (s Skills[S]) refusal(err error) error {
	switch {
	case errors.Is(err, s.ErrUnknown):
		return refusal{http.StatusNotFound, err.Error()}
	case errors.Is(err, s.ErrInvalid):
		return refusal{http.StatusBadRequest, err.Error()}
	case errors.Is(err, s.ErrInUse):
		return refusal{http.StatusConflict, err.Error()}
	}
	return err
}

// validateProfile checks a draft or, given a name alone, the configured profile of that name.
func (r *service) validateProfile(w http.ResponseWriter, req *http.Request) error {
	p, err := readJSON[profile.Profile](w, req)
	if err != nil {
		return err
	}
	if p.Name != "" && reflect.DeepEqual(p, profile.Profile{Name: p.Name}) {
		p, err = r.engine.Profiles.Find(p.Name)
	}
	if err == nil {
		err = r.engine.Profiles.Check(p)
	}
	if err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	names := []string{}
	for _, tool := range r.engine.Catalog.Tools().Select(p.Tools) {
		names = append(names, tool.Name)
	}
	return reply(w, http.StatusOK, map[string][]string{"tools": names})
}
