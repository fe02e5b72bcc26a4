package remote

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"mvdan.cc/sh/v3/syntax"

	"remora/approvals"
	"remora/features/remote/machines"
	"remora/internal/chat"
	"remora/tools"
)

const stagedSkills = ".remora/skills/"

// Skills is what run_skill_script needs of the library of skills.
type Skills interface {
	// Script finds a script that the run may use. Program is empty if its #! line names one.
	// Unless archive is nil, it gets a tar of the skill that was checked.
	Script(env *tools.Env, skill, name string, archive io.Writer) (path, program string, content []byte, err error)
}

type scriptInput struct {
	Skill   string   `json:"skill" min:"1"`
	Script  string   `json:"script" min:"1" jsonschema:"its path in the skill, such as scripts/fill.py"`
	Args    []string `json:"args,omitempty" jsonschema:"passed as they are, with no shell"`
	Timeout int      `json:"timeout,omitempty" default:"120" min:"1" max:"3600" jsonschema:"seconds"`
	Network bool     `json:"network,omitempty"`
}

func (s *sandboxes) runSkillScript() *tools.Tool {
	return tools.New(tools.Spec[scriptInput]{
		Name: "run_skill_script", Capability: "sandbox", Risk: approvals.Medium, Unlocked: true, Stores: true, RunsCode: true,
		Description: "Run an active skill's script in this chat's sandbox. It starts where commands do, and the skill's files are in " + stagedSkills + "<skill>.",
		Assess:      s.assessScript, Run: s.runScript,
	})
}

// scriptCommand returns the command that runs a script once its skill is staged, and the script's content.
func (s *sandboxes) scriptCommand(env *tools.Env, in scriptInput, archive io.Writer) (command string, content []byte, err error) {
	path, program, content, err := s.skills.Script(env, in.Skill, in.Script, archive)
	if err != nil {
		return "", nil, err
	}
	words := slices.Concat(strings.Fields(program), []string{stagedSkills + in.Skill + "/" + path}, in.Args)
	for i, word := range words {
		if words[i], err = syntax.Quote(word, syntax.LangBash); err != nil {
			return "", nil, fmt.Errorf("the argument %q: %w", word, err)
		}
	}
	return strings.Join(words, " "), content, nil
}

func (s *sandboxes) assessScript(ctx context.Context, env *tools.Env, in scriptInput, a *tools.Assessment) error {
	command, content, err := s.scriptCommand(env, in, nil)
	if err != nil {
		return err
	}
	err = s.assessExec(ctx, env, execInput{Command: command, Network: in.Network}, a)
	a.Risk, a.Repeatable = max(a.Risk, approvals.Medium), false
	// A script that is replaced while its card is open is asked about again.
	a.Basis = fmt.Sprintf("%s %x", a.Basis, sha256.Sum256(content))
	return err
}

func (s *sandboxes) runScript(ctx context.Context, env *tools.Env, in scriptInput) (tools.Result, error) {
	var archive bytes.Buffer
	script, _, err := s.scriptCommand(env, in, &archive)
	if err != nil {
		return tools.Result{}, err
	}
	// Staging afresh each time undoes whatever a command did to the last copy. No name here needs quoting.
	dir, packed := stagedSkills+in.Skill, stagedSkills+chat.NewToken()+".tar"
	command := fmt.Sprintf(`rm -rf %[1]s && mkdir %[1]s && tar -xmof %[2]s -C %[1]s; staged=$?; rm -f %[2]s
[ $staged = 0 ] && SKILL_DIR="$PWD/%[1]s" PYTHONPATH="$PWD/%[1]s" %[3]s`, dir, packed, script)
	return s.use(ctx, local{env, in.Network}, transferTime+time.Duration(in.Timeout)*time.Second, func(m machines.Machine) (tools.Result, error) {
		if err := send(ctx, m, packed, &archive, int64(archive.Len())); err != nil {
			return tools.Result{}, err
		}
		return m.Run(ctx, command, in.Timeout)
	})
}
