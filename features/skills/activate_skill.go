package skills

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/approvals"
	"remora/tools"
)

const (
	activateTool  = "activate_skill"
	mostFileNames = 100
)

type activateInput struct {
	Name   string `json:"name,omitempty"`
	File   string `json:"file,omitempty"`
	SaveAs string `json:"save_as,omitempty"`
}

func (s *Skills) activateSkill() *tools.Tool {
	return tools.New(tools.Spec[activateInput]{
		Name: activateTool, Capability: "core", Core: true, Repeatable: true,
		Description: "Load a skill, or one of its files. No name lists them, with guides to configuring this bot.",
		Assess:      assess, Run: s.activate,
	})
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

func (s *Skills) activate(_ context.Context, env *tools.Env, in activateInput) (tools.Result, error) {
	all, err := s.Library.List()
	if err != nil {
		return tools.Result{}, err
	}
	visible := s.visible(env, all)
	if in.Name == "" {
		return tools.Textf("Skills: %d\n%s", len(visible), describe(visible)), nil
	}
	if !slices.ContainsFunc(visible, func(skill Skill) bool { return skill.Name == in.Name }) {
		return tools.Result{}, fmt.Errorf("%w %q; there are: %s", ErrUnknown, in.Name, names(visible))
	}
	folder, err := s.Library.Open(in.Name)
	if err != nil {
		return tools.Result{}, err
	}
	defer folder.Close()
	if in.SaveAs != "" || in.File != "" && in.File != mainFile {
		return readOrCopy(env, folder, in)
	}
	event := "skill activated: " + folder.Name
	s.log.Info(event, "chat", env.Chat, "run", env.Run.ID)
	notes, load := aboutFiles(env, folder)
	return tools.Result{Text: event + notes + "\n\n" + folder.Body, Load: append(load, activePrefix+folder.Name)}, nil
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
	switch runner := env.Scope.Find(scriptTool); {
	case len(folder.Scripts()) == 0:
	case runner == nil:
		notes += "\n[This chat's profile lacks " + scriptTool + ", which runs its scripts.]"
	default:
		notes += "\n[Run its scripts with " + scriptTool + ".]"
		load = []string{runner.Capability, loadedScripts}
	}
	return notes, load
}

func readOrCopy(env *tools.Env, folder *Folder, in activateInput) (tools.Result, error) {
	content, err := folder.Read(in.File)
	if err != nil {
		return tools.Result{}, err
	}
	if in.SaveAs != "" {
		return tools.Textf("Copied %s to %s.", in.File, in.SaveAs), env.Workspace.Write(in.SaveAs, content)
	}
	text, ok := decodeText(content)
	if !ok {
		return tools.Result{}, fmt.Errorf("%s is not text; copy it to the workspace with save_as", in.File)
	}
	return tools.Result{Text: text}, nil
}
