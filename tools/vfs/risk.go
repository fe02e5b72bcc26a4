package vfs

import (
	"context"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/workspace"
	"remora/locales"
	"remora/tools"
	"remora/tools/fs/place"
)

// judge works out a script's risk from the files as they are now.
type judge struct {
	*mounts
	*tools.Assessment
	// changed means that an earlier step may have altered what this one will find.
	changed bool
}

func assess(ctx context.Context, m *mounts, in input, a *tools.Assessment) error {
	steps, err := parse(in.Command)
	if err != nil {
		return err
	}
	a.Risk, a.Title, a.Preview, a.PreviewLanguage = approvals.None, locales.New("vfs.title"), in.Command, "sh"
	// Each step asks for its own room, which may be a pool's.
	a.Stores = false
	j := judge{mounts: m, Assessment: a}
	defer j.close()
	for _, s := range steps {
		j.step(ctx, s)
	}
	a.Repeatable = a.Risk == approvals.None
	return nil
}

func (j *judge) step(ctx context.Context, s step) {
	j.Opaque = j.Opaque || s.into != "" || hasWildcard(s.args)
	j.Subjects = append(j.Subjects, strings.Join(append([]string{s.name}, texts(s.args)...), " "))
	switch s.name {
	case "rm":
		j.removes(ctx, s.options.rest)
	case "cp", "mv":
		j.moves(s.options.rest, s.name == "mv")
	case "mkdir", "touch":
		places, _ := j.expand(s.options.rest)
		for _, p := range slices.DeleteFunc(places, inPool) {
			j.Replaces = append(j.Replaces, p.Real())
		}
	}
	if to, err := j.locate(s.into); s.into != "" && !s.appending && err == nil {
		j.replaces(to)
	} else if s.appending && err == nil && !inPool(to) {
		j.Rewrites = append(j.Rewrites, to.Real())
	}
	if commands[s.name].writes || s.into != "" {
		j.Risk = max(j.Risk, approvals.Low)
		j.changed = true
	}
}

// removes makes rm as risky as delete_file would be.
func (j *judge) removes(ctx context.Context, words []word) {
	places, err := j.expand(words)
	j.Risk = max(j.Risk, approvals.Medium)
	if err != nil || j.changed {
		j.raise(locales.New("vfs.removes"))
	}
	if slices.ContainsFunc(words, j.namesPool) {
		j.asksForPool()
	}
	for _, p := range places {
		if inPool(p) {
			j.asksForPool()
			continue
		}
		survey, err := p.Workspace.Survey(ctx, j.env.Run.Root(), p.Rel)
		j.Basis += survey.Version
		if err == nil && !survey.Made {
			j.raise(locales.New("vfs.removes"))
		}
		j.Removes = append(j.Removes, p.Rel)
		if len(survey.Uncovered) > 0 {
			j.Warnings = []locales.Text{workspace.Caveat()}
		}
	}
}

func (j *judge) moves(args []word, removing bool) {
	moves, err := j.mounts.moves(args)
	// After a change, a wildcard may match other files than it does now.
	unsure := j.changed && (err != nil || hasWildcard(args))
	if unsure && slices.ContainsFunc(args, j.namesPool) {
		j.asksForPool()
	}
	for _, m := range moves {
		j.replaces(m.to)
		if removing && inPool(m.from) {
			j.asksForPool()
		} else if removing {
			j.Replaces = append(j.Replaces, m.from.Rel)
		}
	}
}

func (j *judge) replaces(p place.Place) {
	if !inPool(p) {
		j.Replaces = append(j.Replaces, p.Real())
		return
	}
	// Another chat may make the file meanwhile, so the call is judged again when it runs.
	j.Basis += p.String()
	if p.Exists() {
		j.asksForPool()
	}
}

func (j *judge) namesPool(w word) bool {
	p, err := j.locate(w.text)
	return err == nil && inPool(p)
}

func (j *judge) raise(reason locales.Text) { j.Risk, j.Reason = approvals.High, reason }

// asksForPool makes the call ask in every mode, since undo does not reach a pool.
func (j *judge) asksForPool() {
	j.raise(locales.New("vfs.shared"))
	j.AlwaysAsks = true
}
