package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"remora/approvals"
	"remora/features/remote/machines"
	"remora/features/skills"
	"remora/internal/chat"
	"remora/tools"
)

const stagedSkills = ".remora/skills/"

type scriptInput struct {
	Skill   string   `json:"skill" min:"1"`
	Script  string   `json:"script" min:"1" jsonschema:"its path in the skill, such as scripts/fill.py"`
	Args    []string `json:"args,omitempty" jsonschema:"passed as they are, with no shell"`
	Timeout int      `json:"timeout,omitempty" default:"120" min:"1" max:"3600" jsonschema:"seconds"`
	Network bool     `json:"network,omitempty"`
}

func init() {
	tools.Register(tools.Spec[scriptInput]{
		Name: skills.Runner, Capability: "sandbox", Risk: approvals.Medium, Unlocked: true, Stores: true, RunsCode: true,
		Description: "Run an active skill's script in this chat's sandbox. It starts where commands do, and the skill's files are in " + stagedSkills + "<skill>.",
		Assess:      assessScript, Run: runScript,
	})
}

// scriptCall is a script that may run, and the command that runs it once it is staged.
type scriptCall struct {
	*skills.Folder
	execInput
	script string
}

func openScript(env *tools.Env, in scriptInput) (call scriptCall, err error) {
	// A call from the command line or a session has no conversation in which to activate a skill.
	if !slices.Contains(env.Loaded, skills.ActivePrefix+in.Skill) && !env.Run.Direct {
		return call, fmt.Errorf("the skill %q is not active; call activate_skill first", in.Skill)
	}
	if call.Folder, err = tools.Service[*skills.Library](env.Services).Open(in.Skill); err != nil {
		return call, err
	}
	defer func() {
		if err != nil {
			call.Close()
		}
	}()
	if !call.SeenBy(env.Run.Starter.Role == chat.Owner, env.Profile.Skills) {
		return call, fmt.Errorf("%w %q", skills.ErrUnknown, in.Skill)
	}
	if call.script, err = call.Script(in.Script); err != nil {
		return call, err
	}
	words := slices.Concat(strings.Fields(skills.Interpreter(call.script)), []string{stagedSkills + call.Name + "/" + call.script}, in.Args)
	for i, word := range words {
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return call, fmt.Errorf("the argument %q: %w", word, err)
		}
	}
	call.execInput = execInput{Command: strings.Join(words, " "), Timeout: in.Timeout, Network: in.Network}
	return call, nil
}

func assessScript(ctx context.Context, env *tools.Env, in scriptInput, a *tools.Assessment) error {
	call, err := openScript(env, in)
	if err != nil {
		return err
	}
	defer call.Close()
	if err := assessExec(ctx, env, call.execInput, a); err != nil {
		return err
	}
	// A script that is replaced while its card is open is asked about again.
	source, err := call.Read(call.script)
	a.Risk, a.Repeatable, a.Basis = max(a.Risk, approvals.Medium), false, fmt.Sprintf("%s %x", a.Basis, sha256.Sum256(source))
	return err
}

func runScript(ctx context.Context, env *tools.Env, in scriptInput) (tools.Result, error) {
	call, err := openScript(env, in)
	if err != nil {
		return tools.Result{}, err
	}
	defer call.Close()
	archive, err := call.Tar()
	if err != nil {
		return tools.Result{}, err
	}
	// Staging afresh each time undoes whatever a command did to the last copy. No name here needs quoting.
	dir, packed := stagedSkills+call.Name, stagedSkills+chat.NewToken()+".tar"
	command := fmt.Sprintf(`rm -rf %[1]s && mkdir %[1]s && tar -xmof %[2]s -C %[1]s; staged=$?; rm -f %[2]s
[ $staged = 0 ] && SKILL_DIR="$PWD/%[1]s" PYTHONPATH="$PWD/%[1]s" %[3]s`, dir, packed, call.Command)
	return inSandbox(ctx, local{env, in.Network}, transferTime+call.timeout(), func(m machines.Machine) (tools.Result, error) {
		sending, cancel := context.WithTimeoutCause(ctx, transferTime, errSlow)
		defer cancel()
		if err := m.Put(sending, packed, bytes.NewReader(archive), int64(len(archive))); err != nil {
			return tools.Result{}, err
		}
		report, err := m.Run(ctx, command, call.timeout())
		return tools.Result{Text: report.Text, Failed: report.Failed, Outside: in.Network || isRemote(m)}, err
	})
}
