package remote

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"remora/approvals"
	"remora/features/remote/machines"
	"remora/tools"
	"remora/tools/exec"
)

// sandboxes gives each chat's calls the right sandbox.
type sandboxes struct {
	manager *machines.Manager
	// chats may use a remote one.
	chats  []string
	skills Skills
}

var errNoKey = errors.New("REMORA_REMOTE_CHATS asks for a remote sandbox, but the operator has set neither E2B_API_KEY nor DAYTONA_API_KEY")

// service names the remote service that holds this chat's sandbox, or is empty if that is the local one.
// A chat that was meant to have a remote one never falls back to the workspace.
func (s *sandboxes) service(env *tools.Env) (string, error) {
	switch {
	case !env.ListedIn(s.chats), len(s.manager.Services)+len(s.chats) == 0:
		return "", nil
	case len(s.manager.Services) == 0:
		return "", errNoKey
	}
	return s.manager.Services[0].Name(), nil
}

// brief tells the model which kind of sandbox it has.
func (s *sandboxes) brief(_ context.Context, env *tools.Env) string {
	switch name, err := s.service(env); {
	case err != nil:
		return "[" + err.Error() + ".]"
	case name == "":
		return "[This chat's sandbox is the local one: its files are the workspace, so nothing needs uploading.]"
	default:
		return "[This chat's sandbox is at " + name + ". It has the internet, and no workspace file that you have not uploaded. Background programs may end when it idles.]"
	}
}

// use calls fn with the chat's sandbox, and tells the model if that is a new one. Fn takes no longer than limit.
func (s *sandboxes) use(ctx context.Context, here local, limit time.Duration, fn func(machines.Machine) (tools.Result, error)) (result tools.Result, err error) {
	name, err := s.service(here.env)
	if err != nil {
		return result, err
	}
	if name == "" {
		return fn(here)
	}
	note, err := s.manager.Use(ctx, here.env.Chat, limit, func(m machines.Machine) (err error) {
		result, err = fn(m)
		return err
	})
	switch {
	case note == "":
	case err != nil:
		err = fmt.Errorf("%w\n[%s]", err, note)
	default:
		// It goes first, since a long result is cut.
		result.Text = "[" + note + "]\n" + result.Text
	}
	return result, err
}

// checkText refuses what no program can take as an argument.
func checkText(what, text string, longest int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New(what + " is empty")
	case len(text) > longest:
		return fmt.Errorf("%s is over %d KB", what, longest>>10)
	case strings.ContainsRune(text, 0):
		return errors.New(what + " cannot hold a NUL character")
	}
	return nil
}

// local is the sandbox on the bot's own machine, whose files are the workspace.
type local struct {
	env     *tools.Env
	network bool
}

func (l local) Run(ctx context.Context, command string, seconds int) (result tools.Result, err error) {
	in := exec.ShellInput{Command: command, Timeout: seconds, Network: l.network}
	if l.env.Risk == approvals.None {
		return exec.RunShell(ctx, l.env, in)
	}
	err = l.env.Publish(ctx, func() (err error) {
		result, err = exec.RunShell(ctx, l.env, in)
		return err
	})
	return result, err
}

func (l local) Put(ctx context.Context, path string, content io.Reader, size int64) error {
	return l.env.Publish(ctx, func() error { return l.env.Workspace.WriteFrom(path, io.LimitReader(content, size)) })
}

func (l local) Get(_ context.Context, path string) (io.ReadCloser, int64, error) {
	file, info, err := l.env.Workspace.OpenInfo(path)
	if err != nil {
		return nil, 0, err
	}
	return file, info.Size(), nil
}
