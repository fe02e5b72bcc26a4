package browser

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"remora/approvals"
	"remora/tools"
	"remora/tools/browser/chromium"
)

// checkPicturePath is where each check overwrites its screenshot. Undo and the rules on writing do not cover it.
func checkPicturePath(env *tools.Env) string {
	return ".remora/browser_check" + env.Workspace.Marks() + ".png"
}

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
	page := in.pageInput
	page.Actions = slices.Clone(page.Actions)
	for _, key := range in.Keys {
		page.Actions = append(page.Actions, action{Key: key})
	}
	return page
}

func (s *service) check(ctx context.Context, env *tools.Env, in checkInput) (tools.Result, error) {
	t, err := locate(env, in.URL)
	if err != nil {
		return tools.Result{}, err
	}
	r := checkResult{Screenshot: checkPicturePath(env)}
	var picture []byte
	var blocked string
	err = s.visit(ctx, env, in.page(), t, false, func(page openPage) (err error) {
		if r.Content, err = page.Content(); err != nil {
			return err
		}
		picture, _, err = page.Screenshot(false)
		r.Findings, r.FailedAction = page.Findings(), page.failedAction
		blocked = page.proxy.blockedNote()
		return err
	})
	if err == nil {
		err = saveCheckPicture(env, picture)
	}
	if err != nil {
		return tools.Result{}, err
	}
	problems := slices.Concat([]string{r.FailedAction, r.Unfinished}, r.Exceptions, r.RejectedPromises, r.ConsoleErrors, r.FailedRequests, r.BrokenImages, []string{strings.TrimSpace(blocked)})
	problems = slices.DeleteFunc(problems, func(problem string) bool { return problem == "" })
	var text strings.Builder
	r.OK = len(problems) == 0
	if r.OK {
		fmt.Fprintf(&text, "No errors on %s.\n", t.name)
	} else {
		fmt.Fprintf(&text, "Errors on %s, first: %s\n", t.name, problems[0])
	}
	text.WriteString(blocked)
	details, err := tools.JSON(r)
	return tools.Result{Text: asPaths(text.String() + details.Text), Outside: t.outside || in.Network}, err
}

func saveCheckPicture(env *tools.Env, picture []byte) error {
	root, err := env.Workspace.Whole().Root()
	if err != nil {
		return err
	}
	defer root.Close()
	if err := root.MkdirAll(path.Dir(checkPicturePath(env)), 0o755); err != nil {
		return err
	}
	// A command may have left a link or a pipe under this name.
	if err := root.RemoveAll(checkPicturePath(env)); err != nil {
		return err
	}
	return root.WriteFile(checkPicturePath(env), picture, 0o644)
}
