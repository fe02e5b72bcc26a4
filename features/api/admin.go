package api

import (
	"errors"
	"net/http"
	"reflect"

	"remora/approvals/profile"
	"remora/features/skills"
)

func (r *Runner) listSkills(w http.ResponseWriter, _ *http.Request) error {
	list, err := r.Skills.List()
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, struct {
		Skills []skills.Skill `json:"skills"`
	}{append([]skills.Skill{}, list...)})
}

func (r *Runner) addSkill(w http.ResponseWriter, req *http.Request) error {
	if req.ContentLength > skills.MostBytes {
		return &http.MaxBytesError{Limit: skills.MostBytes}
	}
	skill, err := r.Skills.Add(req.Body)
	if err != nil {
		return skillRefusal(err)
	}
	return reply(w, http.StatusCreated, skill)
}

func (r *Runner) deleteSkill(w http.ResponseWriter, req *http.Request) error {
	if err := r.Skills.Delete(req.PathValue("name")); err != nil {
		return skillRefusal(err)
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

func skillRefusal(err error) error {
	switch {
	case errors.Is(err, skills.ErrUnknown):
		return refusal{http.StatusNotFound, err.Error()}
	case errors.Is(err, skills.ErrInvalid):
		return refusal{http.StatusBadRequest, err.Error()}
	case errors.Is(err, skills.ErrInUse):
		return refusal{http.StatusConflict, err.Error()}
	}
	return err
}

// validateProfile checks a draft or, given a name alone, the configured profile of that name.
func (r *Runner) validateProfile(w http.ResponseWriter, req *http.Request) error {
	p, err := readJSON[profile.Profile](w, req)
	if err != nil {
		return err
	}
	if p.Name != "" && reflect.DeepEqual(p, profile.Profile{Name: p.Name}) {
		p, err = r.Gate.Profiles.Find(p.Name)
	}
	if err == nil {
		err = r.Gate.Profiles.Check(p)
	}
	if err != nil {
		return refusal{http.StatusBadRequest, err.Error()}
	}
	return reply(w, http.StatusOK, struct {
		Tools []string `json:"tools"`
	}{selected(r.Gate.Catalog, p.Tools)})
}
