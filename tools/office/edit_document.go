package office

import (
	"context"
	"fmt"
	"strings"

	"remora/approvals"
	"remora/tools"
)

type editInput struct {
	Path string `json:"path"`
	Old  string `json:"old" min:"1" jsonschema:"exact text that occurs once"`
	New  string `json:"new" jsonschema:"may hold macros, as in write_document"`
}

func init() {
	tools.Register(tools.Spec[editInput]{
		Name: "edit_document", Capability: capability, Risk: approvals.Low,
		Description: "Replace a passage of a Markdown, LaTeX or text report.",
		Run:         tools.Whole(func(in editInput) string { return in.Path }, editDocument),
	})
}

func editDocument(ctx context.Context, env *tools.Env, in editInput) (tools.Result, error) {
	d, text, err := openDocument(ctx, env, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	old := strings.ReplaceAll(in.Old, "\r\n", "\n")
	if count := strings.Count(text, old); count != 1 {
		return tools.Result{}, fmt.Errorf("old must occur once in %s, and occurs %d times; macros are already resolved there", d.rel, count)
	}
	// Only the new passage is expanded: data that is already in the file stays text.
	given := strings.ReplaceAll(in.New, "\r\n", "\n")
	passage, err := d.expandMacros(given, d.syntax, d.addFigure)
	if err != nil {
		return tools.Result{}, err
	}
	before, after, _ := strings.Cut(text, old)
	if passage != given {
		// A table or a figure at either end of the passage needs a blank line beside it.
		if before != "" && macroPattern().FindStringIndex(strings.TrimSpace(given))[0] == 0 {
			before = strings.TrimRight(before, " \n") + "\n\n"
		}
		passage = strings.TrimRight(passage, "\n")
		if strings.HasSuffix(strings.TrimSpace(given), "}}") {
			after = "\n\n" + strings.TrimLeft(after, " \n")
		}
	}
	return d.save(before + passage + after)
}
