// Package fs holds the tools that read, search and change a workspace's files.
package fs

import (
	"slices"

	"remora/tools"
)

func init() {
	tools.RegisterCapability(tools.Capability{Name: "fs", Summary: "glob, grep, mkdir, word count, project notes", Brief: projectNotes})
}

type pathInput struct {
	Path string `json:"path" jsonschema:"relative, such as notes/a.txt"`
}

// locate resolves a path, and gives the operator's rules both it and where its links lead.
func locate(env *tools.Env, path string, a *tools.Assessment) (target string, err error) {
	rel, err := env.Workspace.Resolve(path)
	if err != nil {
		return "", err
	}
	target, err = env.Workspace.Real(rel)
	a.Subjects = slices.Compact([]string{rel, target})
	return target, err
}

func assessRead(env *tools.Env, path string, a *tools.Assessment) error {
	_, err := locate(env, path, a)
	return err
}
