package core

import (
	"context"

	"remora/tools"
)

type sendInput struct {
	Path       string `json:"path"`
	Caption    string `json:"caption,omitempty"`
	AsDocument bool   `json:"as_document,omitempty" jsonschema:"send uncompressed"`
}

func init() {
	tools.Register(tools.Spec[sendInput]{
		Name: "send_file", Capability: "core", Core: true, Repeatable: true,
		Description: "Send a workspace file, or a folder as a zip, to the user. Media, documents and charts made by tools are sent without it.",
		Run:         sendFile,
	})
}

func sendFile(_ context.Context, env *tools.Env, in sendInput) (tools.Result, error) {
	path, err := env.Workspace.Resolve(in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	result := tools.Textf("Sent %s.", path)
	result.Files = []tools.File{{Path: path, Caption: in.Caption, AsDocument: in.AsDocument, Now: true}}
	return result, nil
}
