// Package skills brings skills to a model: the tool that loads one, and their part of the prompt.
package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"

	"remora/approvals"
	"remora/internal/chat"
	"remora/tools"
)

const (
	activator     = "activate_skill"
	mostFileNames = 100
)

type activateInput struct {
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	SaveAs string `json:"save_as,omitempty"`
}

func init() {
	tools.Register(tools.Spec[activateInput]{
		Name: activator, Capability: "core", Core: true, Repeatable: true,
		Description: "Load a skill, or one of its files. No name lists them, with guides to configuring this bot.",
		Assess:      assess, Run: activate,
	})
}

// Guide is the service behind the tool, and what the agent asks about skills.
type Guide struct {
	Library *Library
	Log     *slog.Logger
}

func assess(_ context.Context, env *tools.Env, in activateInput, a *tools.Assessment) error {
	if in.File != "" && in.Name == "" || in.SaveAs != "" && in.File == "" {
		return errors.New("file needs the skill's name, and save_as needs a file")
	}
	if in.SaveAs == "" {
		return nil
	}
	names, err := env.Workspace.Names(in.SaveAs)
	a.Risk, a.Subjects = approvals.Low, names
	return cmp.Or(err, env.Workspace.CheckWrite(in.SaveAs))
}

func activate(_ context.Context, env *tools.Env, in activateInput) (tools.Result, error) {
	guide := tools.Service[Guide](env.Services)
	all, err := guide.Library.List()
	if err != nil {
		return tools.Result{}, err
	}
	seen := seenIn(env, all)
	if in.Name == "" {
		return tools.Textf("Skills: %d\n%s", len(seen), describe(seen)), nil
	}
	if !slices.ContainsFunc(seen, func(s Skill) bool { return s.Name == in.Name }) {
		return tools.Result{}, fmt.Errorf("%w %q; there are: %s", ErrUnknown, in.Name, names(seen))
	}
	folder, err := guide.Library.Open(in.Name)
	if err != nil {
		return tools.Result{}, err
	}
	defer folder.Close()
	if in.SaveAs != "" || in.File != "" && in.File != "SKILL.md" {
		return fetch(env, folder, in)
	}
	event := "skill activated: " + folder.Name
	guide.Log.Info(event, "chat", env.Chat, "run", env.Run.ID)
	notes, load := aboutFiles(env, folder)
	return tools.Result{Text: event + notes + "\n\n" + folder.Body, Load: append(load, ActivePrefix+folder.Name)}, nil
}

// aboutFiles tells the model how to reach a skill's files, and returns what must be loaded for that.
func aboutFiles(env *tools.Env, folder *Folder) (notes string, load []string) {
	if folder.Compatibility != "" {
		notes += "\n[It needs: " + folder.Compatibility + "]"
	}
	if files := folder.Files; len(files) > 0 {
		if len(files) > mostFileNames {
			files = append(files[:mostFileNames:mostFileNames], fmt.Sprintf("and %d more", len(files)-mostFileNames))
		}
		notes += "\n[Its files are not in the workspace. Read one by calling again with file, or copy it there with save_as too: " + strings.Join(files, ", ") + "]"
	}
	switch runner := env.Scope.Find(Runner); {
	case len(folder.Scripts()) == 0:
	case runner == nil:
		notes += "\n[This chat's profile lacks " + Runner + ", which runs its scripts.]"
	default:
		notes, load = notes+"\n[Run its scripts with "+Runner+".]", []string{runner.Capability, WithScripts}
	}
	return notes, load
}

func fetch(env *tools.Env, folder *Folder, in activateInput) (tools.Result, error) {
	content, err := folder.Read(in.File)
	if err != nil {
		return tools.Result{}, err
	}
	if in.SaveAs != "" {
		return tools.Textf("Copied %s to %s.", in.File, in.SaveAs), env.Workspace.Write(in.SaveAs, content)
	}
	text, ok := Text(content)
	if !ok {
		return tools.Result{}, fmt.Errorf("%s is not text; copy it to the workspace with save_as", in.File)
	}
	return tools.Result{Text: text}, nil
}

// seenIn leaves out what the run's profile or starter may not have, and the guides to tools that it lacks.
func seenIn(env *tools.Env, all []Skill) []Skill {
	return slices.DeleteFunc(slices.Clone(all), func(s Skill) bool {
		return !s.SeenBy(env.Run.Starter.Role == chat.Owner, env.Profile.Skills) || guided(s) != "" && !inScope(env, guided(s))
	})
}

func inScope(env *tools.Env, capability string) bool {
	return slices.ContainsFunc(env.Scope, func(t *tools.Tool) bool { return t.Capability == capability })
}

// guided returns the capability that a skill comes with, if any.
func guided(s Skill) string {
	name, ok := strings.CutPrefix(s.Name, usingPrefix)
	if ok && (s.Platform || slices.ContainsFunc(tools.NewCatalog().Capabilities(), func(c tools.Capability) bool { return c.Name == name })) {
		return name
	}
	return ""
}
