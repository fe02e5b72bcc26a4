package office

import (
	"context"

	"remora/approvals"
	"remora/tools"
)

type documentInput struct {
	Path    string `json:"path" jsonschema:".md, .tex or .txt"`
	Content string `json:"content"`
}

func init() {
	tools.Register(tools.Spec[documentInput]{
		Name: "write_document", Capability: capability, Risk: approvals.Low, Repeatable: true,
		Description: "Write a Markdown, LaTeX or text report. " + macroHelp,
		Run:         writeDocument,
	})
}

func writeDocument(ctx context.Context, env *tools.Env, in documentInput) (tools.Result, error) {
	d, err := newDocument(ctx, env, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	text, err := d.expandMacros(in.Content, d.syntax, d.addFigure)
	if err != nil {
		return tools.Result{}, err
	}
	return d.save(text)
}
