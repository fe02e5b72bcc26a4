package tools

import (
	"cmp"
	"slices"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/locales"
	"remora/store"
)

// Models knows which models a run may be given.
type Models interface {
	// Check returns an error that lists the choices, unless name is among them.
	Check(name string) error
	// IsLocal reports whether a model, or with no name the default, runs on the operator's own network.
	IsLocal(name string) bool
}

// Children sets the bounds of the runs that a call starts or schedules.
type Children struct {
	Profiles *profile.Set
	Models   Models
}

// Terms returns the terms of a run that this one starts or schedules, under another profile
// or, with no name, its own. That run gets no tool, no file and no looser mode than this one has.
// The caller sets Origin, Parent and MaxSteps.
func (c Children) Terms(e *Env, profileName string) (store.Terms, error) {
	own := e.Run.Terms
	terms := store.Terms{
		Profile: cmp.Or(profileName, own.Profile), Within: slices.Clone(own.Within), Model: own.Model, Mode: string(e.Mode),
		Scopes: own.Scopes, Caller: own.Caller, Scheduled: own.Scheduled || own.Origin == store.FromSchedule,
	}
	// The chat's profile is named, so that giving the chat a wider one later does not widen this run.
	above := []string{own.Profile}
	if e.Run.Starter.ID.Platform() != "cli" {
		above = append(above, cmp.Or(e.Settings.Profile, profile.Default))
	}
	for _, name := range above {
		if name != "" && name != terms.Profile && !slices.Contains(terms.Within, name) {
			terms.Within = append(terms.Within, name)
		}
	}
	if len(e.Resolved) > 0 && !slices.ContainsFunc(terms.Scopes, func(s []string) bool { return slices.Equal(s, e.Resolved) }) {
		terms.Scopes = append(slices.Clone(terms.Scopes), e.Resolved)
	}
	if profileName == "" {
		return terms, nil
	}
	p, err := c.Profiles.Find(profileName)
	if p.Model != "" {
		terms.Model = ""
	} else if c.Models.IsLocal(e.Settings.Model) {
		// The bot's default may be a hosted one.
		terms.Model = e.Settings.Model
	}
	return terms, err
}

// AskBeforeLeaving makes a call ask an owner if it gives work from a local model to a run on a hosted one.
func (c Children) AskBeforeLeaving(e *Env, a *Assessment, terms store.Terms) {
	model := terms.Model
	if model == "" && terms.Profile != e.Run.Terms.Profile {
		p, _ := c.Profiles.Find(terms.Profile)
		model = p.Model
	}
	if model != "" && c.Models.IsLocal(e.Settings.Model) && !c.Models.IsLocal(model) {
		a.Risk, a.AlwaysAsks, a.Reason = approvals.High, true, locales.New("task.leaves").Code("Model", model)
	}
}
