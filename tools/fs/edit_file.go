package fs

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/secrets"
	"remora/tools"
)

type editInput struct {
	Path string  `json:"path"`
	Old  string  `json:"old,omitempty"`
	New  *string `json:"new,omitempty"`
	All  bool    `json:"all,omitempty"`
	Diff string  `json:"diff,omitempty"`
}

func init() {
	tools.Register(tools.Spec[editInput]{
		Name: "edit_file", Capability: "fs", Core: true, Risk: approvals.Low, TextUse: tools.TextMayHaveMask,
		Description: "Change a text file: replace exact text old with new, or apply a unified diff.",
		Assess: func(ctx context.Context, env *tools.Env, in editInput, a *tools.Assessment) error {
			return tools.WithWhole(ctx, env, in.Path, func() error {
				change, err := planEdit(env, in)
				if err != nil {
					return err
				}
				return change.assess(ctx, env, in.Path, a)
			})
		},
		Run: tools.Whole(func(in editInput) string { return in.Path }, editFile),
	})
}

func planEdit(env *tools.Env, in editInput) (rewrite, error) {
	doc, err := loadDocument(env.Workspace, in.Path)
	change := rewrite{before: doc.text}
	clean := plainEndings.Replace
	masks := env.Secrets.Labels(env.Chat, in.Old+in.Diff)
	if len(masks) > 0 {
		restore := env.Secrets.For(env.Chat).Restorer(doc.text)
		clean = func(text string) string { return restore(plainEndings.Replace(text)) }
	}
	switch {
	case err != nil:
	case in.Diff != "" && in.Old == "":
		change.after, err = patch(doc.text, clean(in.Diff))
	case in.Diff == "" && in.Old != "" && in.New != nil:
		change.after, err = replace(doc.text, clean(in.Old), clean(*in.New), in.All)
	default:
		err = errors.New("give either old and new, or diff")
	}
	if err != nil && len(masks) > 0 {
		return change, fmt.Errorf("%w. The file has a hidden value where you see %s: leave that out, and edit only the text beside it", err, masks[0])
	} else if err != nil {
		return change, err
	}
	if labels := env.Secrets.Labels(env.Chat, change.after); len(labels) > len(env.Secrets.Labels(env.Chat, change.before)) {
		return change, secrets.MaskAsValueError(labels[0])
	}
	if change.after == change.before {
		return change, errors.New("this edit would change nothing")
	}
	change.content, err = doc.encode(change.after)
	return change, err
}

// squeeze turns each run of white space into one space.
func squeeze(text string) string {
	var out strings.Builder
	for word := range strings.FieldsSeq(text) {
		out.WriteString(word)
		out.WriteByte(' ')
	}
	return strings.TrimSuffix(out.String(), " ")
}

func replace(text, old, with string, all bool) (string, error) {
	switch count := strings.Count(text, old); {
	case count == 0 && strings.Contains(squeeze(text), squeeze(old)):
		return "", errors.New("old was not found as given, only with other spaces, tabs or line breaks; read the file and copy it exactly")
	case count == 0:
		return "", errors.New("old was not found; read the file and copy it exactly")
	case !all && strings.Index(text, old) != strings.LastIndex(text, old):
		return "", fmt.Errorf("old occurs %d times; include more of what surrounds it, or set all", max(count, 2))
	case len(text)+count*(len(with)-len(old)) > 2*largestText:
		return "", errors.New("the result would be too large")
	}
	return strings.ReplaceAll(text, old, with), nil
}

func editFile(ctx context.Context, env *tools.Env, in editInput) (tools.Result, error) {
	change, err := planEdit(env, in)
	if err != nil {
		return tools.Result{}, err
	}
	rel, _ := env.Workspace.Resolve(in.Path)
	return change.save(ctx, env, rel, tools.Textf("Edited %s.\n%s", rel, chat.Clip(change.diff(rel), 2000)))
}
