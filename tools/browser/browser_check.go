package browser

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"remora/approvals"
	"remora/tools"
	"remora/tools/browser/chromium"
)

type checkInput struct {
	pageInput
	Keys []string `json:"keys,omitempty" max:"200" jsonschema:"pressed after the actions, such as ArrowUp, Space, Enter or a"`
}

type checkResult struct {
	OK           bool   `json:"ok"`
	FailedAction string `json:"failed_action,omitempty"`
	chromium.Findings
	chromium.Content
	Screenshot string `json:"screenshot"`
}

func (s *service) checkTool() *tools.Tool {
	return tools.New(tools.Spec[checkInput]{
		Name: "browser_check", Capability: capability, Risk: approvals.Low, Unlocked: true, Programs: []string{"chromium"},
		Description: "Open a page in Chromium with empty storage, optionally click and type, and report its errors and text. Use it on every page that you build.",
		Assess: func(ctx context.Context, env *tools.Env, in checkInput, a *tools.Assessment) error {
			return in.page().assess(ctx, env, a)
		},
		Run: s.check,
	})
}

// page returns the input with its keys as further actions.
func (in checkInput) page() pageInput {
	in.Actions = slices.Clone(in.Actions)
	for _, key := range in.Keys {
		in.Actions = append(in.Actions, action{Key: key})
	}
	return in.pageInput
}

func (s *service) check(ctx context.Context, env *tools.Env, in checkInput) (tools.Result, error) {
	page, err := s.visit(ctx, env, in.page(), false, false)
	if err != nil {
		return tools.Result{}, err
	}
	r := checkResult{FailedAction: page.failedAction, Findings: page.findings, Content: page.content}
	r.Screenshot = ".remora/browser_check" + env.Workspace.Marks() + ".png"
	if err := saveCheckPicture(env, r.Screenshot, page.picture); err != nil {
		return tools.Result{}, err
	}
	problems := slices.Concat([]string{r.FailedAction, r.Unfinished}, r.Exceptions, r.RejectedPromises, r.ConsoleErrors, r.FailedRequests, r.BrokenImages)
	first := cmp.Or(append(problems, strings.TrimSpace(page.blockedNote))...)
	r.OK = first == ""
	summary := fmt.Sprintf("No errors on %s.\n", page.name)
	if !r.OK {
		summary = fmt.Sprintf("Errors on %s, first: %s\n", page.name, first)
	}
	details, err := tools.JSON(r)
	return tools.Result{Text: asPaths(summary + page.blockedNote + details.Text), Outside: page.outside || in.Network}, err
}

// saveCheckPicture overwrites the last check's screenshot. Undo and the rules on writing do not cover it.
func saveCheckPicture(env *tools.Env, name string, picture []byte) error {
	root, err := env.Workspace.Whole().Root()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(name), 0o755); err != nil {
		return err
	}
	// A command may have left a link or a pipe under this name.
	if err := root.RemoveAll(name); err != nil {
		return err
	}
	return root.WriteFile(name, picture, 0o644)
}
