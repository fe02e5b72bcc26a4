// Package exec holds the tools that run commands and code in the sandbox.
package exec

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"remora/approvals"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/tools"
)

const (
	maxOutput = 8 << 20
	// venv is the workspace's Python environment.
	venv = ".venv"
)

func init() {
	tools.RegisterCapability(tools.Capability{Name: "exec", Brief: briefSecrets, Summary: "run Python or Node.js, servers, syntax checks, git"})
}

// command readies a program to run in the chat's workspace. A call of no risk gets it read-only, and no ports.
func command(env *tools.Env, network bool, args ...string) (sandbox.Command, error) {
	root, err := env.Workspace.Root()
	if err != nil {
		return sandbox.Command{}, err
	}
	dir := env.Workspace.Dir()
	c := sandbox.Command{Args: args, Dir: dir, Network: network, Env: []string{
		"NO_COLOR=1", "PYTHONUNBUFFERED=1", "PYTHONDONTWRITEBYTECODE=1", "PIP_NO_CACHE_DIR=1", "PIP_DISABLE_PIP_VERSION_CHECK=1",
		"npm_config_update_notifier=false", "npm_config_fund=false", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0",
		"GIT_CEILING_DIRECTORIES=" + filepath.Dir(dir),
	}}
	if env.Risk == approvals.None {
		c.Read = []string{dir}
	} else {
		c.Write, c.Chat = []string{dir}, env.Chat
		c.Env = append(c.Env, "PATH="+filepath.Join(dir, venv, "bin")+":"+programs.Path)
	}
	return c, root.Close()
}

// finish runs a command to its end and reports how that went, the trouble first.
func finish(ctx context.Context, env *tools.Env, c sandbox.Command, seconds int) (tools.Result, error) {
	var out bytes.Buffer
	c.Stdout, c.Stderr, c.MaxOutput, c.Timeout = &out, &out, maxOutput, time.Duration(seconds)*time.Second
	exit, err := env.Sandbox.Run(ctx, c)
	if ctx.Err() != nil {
		return tools.Result{}, context.Cause(ctx)
	}
	text := readable(out.Bytes())
	var trouble string
	switch {
	case errors.Is(err, sandbox.ErrTimeout):
		trouble = fmt.Sprintf("It was stopped at its time limit of %d s. Raise timeout, or use start_process for what keeps running.", seconds)
	case err != nil:
		trouble = err.Error()
	case exit != 0:
		trouble = fmt.Sprintf("Exit status %d.", exit) + advice(text, c)
	case text == "":
		text = "Done, with no output."
	}
	return tools.Result{Text: strings.Trim(trouble+"\n"+text, "\n"), Failed: trouble != "", Outside: c.Network}, nil
}

var (
	terminalCodes = regexp.MustCompile(`\x1b\[[0-9;?]*[A-Za-z]`)
	offline       = regexp.MustCompile(`(?i)could not resolve|name resolution|EAI_AGAIN|ENOTFOUND|network is unreachable|ENETUNREACH`)
	noInput       = regexp.MustCompile(`EOFError|/dev/tty|terminal prompts disabled`)
)

func readable(output []byte) string {
	if bytes.IndexByte(output, 0x1b) >= 0 {
		output = terminalCodes.ReplaceAll(output, nil)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(string(output), "\x00", "\uFFFD"), "\uFFFD")
}

// advice names a rule of the sandbox that a failed command seems to have met.
func advice(output string, c sandbox.Command) string {
	switch tail := output[max(0, len(output)-8000):]; {
	case !c.Network && offline.MatchString(tail):
		return " There is no network unless the call sets network: true."
	case noInput.MatchString(tail):
		return " Commands have no terminal and nobody to type: pipe the input in, or pass it as arguments."
	}
	return ""
}
