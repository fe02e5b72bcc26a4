package exec

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"

	"remora/approvals"
	"remora/approvals/shell"
	"remora/internal/sandbox"
	"remora/internal/workspace"
	"remora/locales"
	"remora/tools"
)

// The grants that are not a program's. The file tools need editGrant.
const editGrant, networkGrant = "edit", "network"

// packageWork spots commands that change what undo leaves out.
var packageWork = regexp.MustCompile(`\b(npm|npx|yarn|pnpm|pip3?|venv|node_modules)\b`)

// AssessBash fills in a call's assessment from the verdict on its script, and names the files that the script would change.
func AssessBash(ctx context.Context, env *tools.Env, a *tools.Assessment, v shell.Verdict, script string, network bool) {
	assess(ctx, env, a, v, script, "bash", network)
	if v.Risk > approvals.None {
		findTargets(env.Workspace, a, v, script)
	}
}

// assess fills in a call's assessment from what its source would do. Language is the preview's.
func assess(ctx context.Context, env *tools.Env, a *tools.Assessment, v shell.Verdict, source, language string, network bool) {
	a.Risk, a.Reason, a.Subjects, a.Opaque = v.Risk, v.Reason, v.Commands, v.Opaque
	a.Preview, a.PreviewLanguage = source, language
	a.Grant = grant(v, source, network)
	if env.Sandbox.Kind() == sandbox.None && (network || !readsWorkspace(env.Workspace, v)) {
		WarnIfUnconfined(env, a)
	}
	if network {
		if a.Risk == approvals.High {
			a.Warnings = append(a.Warnings, locales.New("exec.also_network"))
		}
		// An allow rule for a command's text says nothing about the network.
		a.Opaque = true
		MakeHigh(a, locales.New("exec.network"))
	}
	a.Repeatable = a.Risk == approvals.None
	if v.Risk > approvals.None && packageWork.MatchString(source) || v.Risk == approvals.High && hasUncovered(ctx, env.Workspace) {
		a.Warnings = append(a.Warnings, workspace.Caveat())
	}
}

// WarnIfUnconfined makes a call high on a machine that has no sandbox.
func WarnIfUnconfined(env *tools.Env, a *tools.Assessment) {
	if env.Sandbox.Kind() == sandbox.None {
		MakeHigh(a, locales.New("exec.unconfined"))
		a.Warnings = append(a.Warnings, locales.New("exec.not_sandboxed"))
	}
}

// MakeHigh raises a call to high risk. One that is high already keeps its reason.
func MakeHigh(a *tools.Assessment, reason locales.Text) {
	if a.Risk < approvals.High {
		a.Risk, a.Reason = approvals.High, reason
	}
}

// hasUncovered reports whether the workspace may hold files that undo does not cover.
func hasUncovered(ctx context.Context, ws *workspace.Workspace) bool {
	survey, err := ws.Survey(ctx, "", ".")
	return err != nil || len(survey.Uncovered) > 0
}

// readsWorkspace reports whether a command can be trusted with no sandbox around it.
func readsWorkspace(ws *workspace.Workspace, v shell.Verdict) bool {
	// A wildcard may match a link, and a repository's settings can make git run programs.
	if v.Risk != approvals.None || v.Opaque || slices.Contains(v.Programs, "git") {
		return false
	}
	root, err := ws.Root()
	if err != nil {
		return false
	}
	defer root.Close()
	return !slices.ContainsFunc(v.Paths, func(path string) bool {
		rel, err := ws.Resolve(path)
		if err == nil {
			_, err = root.Stat(rel)
		}
		return err != nil && !errors.Is(err, fs.ErrNotExist) || slices.Contains(strings.Split(path, "/"), "..")
	})
}

// grant says what "Allow for this task" covers. It goes by program and risk, so that allowing an interpreter allows no deletion.
func grant(v shell.Verdict, source string, network bool) tools.Grant {
	g := tools.Grant{Also: []string{editGrant}, Scope: locales.New("exec.scope_programs")}
	names := mainPrograms(v)
	switch {
	case network && v.Risk < approvals.High:
		g.Needs, g.Scope = []string{networkGrant}, locales.New("exec.scope_network")
		return g
	case len(names) == 0:
		g.Needs, g.Scope = []string{fmt.Sprintf("command:%v:%x", network, sha256.Sum256([]byte(source)))}, locales.New("exec.scope_exact")
		return g
	case network:
		g.Needs, g.Scope = []string{networkGrant}, locales.New("exec.scope_programs_network")
	}
	g.Scope = g.Scope.Code("Programs", strings.Join(names, ", "))
	for _, name := range names {
		g.Needs = append(g.Needs, fmt.Sprintf("run:%s:%v", name, v.Risk == approvals.High))
		g.Also = append(g.Also, fmt.Sprintf("run:%s:%v", name, false))
	}
	return g
}

// mainPrograms leaves out the programs that only read for the others, as in "cd app && python3 a.py | tail".
func mainPrograms(v shell.Verdict) []string {
	if v.Risk == approvals.High {
		return v.Programs
	}
	acting := slices.DeleteFunc(slices.Clone(v.Programs), func(program string) bool {
		return !slices.ContainsFunc(v.Commands, func(command string) bool {
			return strings.HasPrefix(command+" ", program+" ") && shell.Classify(command).Risk > approvals.None
		})
	})
	if len(acting) == 0 {
		return v.Programs
	}
	return acting
}
