package data

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"remora/internal/sandbox"
	"remora/locales"
	"remora/tools"
	"remora/tools/data/kernel"
	"remora/tools/data/notebook"
)

const (
	usualTimeout    = 2 * time.Minute
	kernelRestarted = "The kernel was started anew: earlier variables are gone.\n"
)

var (
	python     = []string{"python3"}
	identifier = regexp.MustCompile(`^[\pL_][\pL\d_]*$`)
)

// runPython runs code in the chat's kernel, showing what it prints on the step card.
func (s *service) runPython(ctx context.Context, env *tools.Env, call kernel.Call) (kernel.Reply, error) {
	call.Chat, call.Workspace = env.Chat, env.Workspace
	call.Timeout = cmp.Or(call.Timeout, usualTimeout)
	call.Queued = func(place int) { env.Progress(locales.New("analysis.queued").With("Place", fmt.Sprint(place))) }
	call.Printed = func(text string) {
		text = strings.TrimSpace(text)
		env.Progress(locales.New("common.verbatim").With("Text", text[strings.LastIndexAny(text, "\r\n")+1:]))
	}
	return s.kernels.Run(ctx, call)
}

// noSandbox reports that there is no sandbox. Starting the chat's kernel then needs approval,
// since it runs code that it finds in the workspace, such as a pandas.py.
func noSandbox(env *tools.Env) bool { return env.Sandbox.Kind() == sandbox.None }

// evaluate is runPython, except that a Python exception is returned as an error.
func (s *service) evaluate(ctx context.Context, env *tools.Env, call kernel.Call) (kernel.Reply, error) {
	reply, err := s.runPython(ctx, env, call)
	if err = cmp.Or(err, reply.Exception()); err != nil && reply.Restarted {
		err = fmt.Errorf("%s%w", kernelRestarted, err)
	}
	return reply, err
}

func outputText(outputs []notebook.Output) string {
	var texts []string
	for _, out := range outputs {
		text := out.Plain()
		if out.Picture() != nil {
			text = "(a picture)"
		}
		texts = append(texts, strings.TrimRight(text, "\n"))
	}
	return strings.Join(texts, "\n")
}

func restartNote(reply kernel.Reply) string {
	if reply.Restarted {
		return kernelRestarted
	}
	return ""
}

// writeFrame exports JSON lines, the names first, for frame() in the kernel's prelude.
func writeFrame(to io.Writer, names []string, rows rowSeq) error {
	out := json.NewEncoder(to)
	_ = out.Encode(names) // the buffer reports any failure when it is flushed
	for row, err := range rows {
		if err = cmp.Or(err, out.Encode(row)); err != nil {
			return err
		}
	}
	return nil
}

// queryToFrame runs a read and gives its result to the kernel as a variable. The
// reply shows the DataFrame, and the notes say how the result was read or cut.
func (s *service) queryToFrame(ctx context.Context, env *tools.Env, t target, statement, name string, limit int) (kernel.Reply, []string, error) {
	inbox, err := kernel.Inbox(env.Workspace)
	if err != nil {
		return kernel.Reply{}, nil, err
	}
	scratch, err := env.Workspace.Scratch()
	if err != nil {
		return kernel.Reply{}, nil, err
	}
	defer os.RemoveAll(scratch)
	rows := &collector{limit: limit, exporting: true, format: writeFrame, path: filepath.Join(inbox, env.Call)}
	defer os.Remove(rows.path)
	notes, err := s.collect(ctx, env, t, statement, scratch, rows)
	if err != nil {
		return kernel.Reply{}, nil, err
	}
	code := fmt.Sprintf("%s = _remora.frame(%s)\n%[1]s", name, kernel.Literal(rows.path))
	reply, err := s.evaluate(ctx, env, kernel.Call{Code: code, Isolated: name == chartFrame && noSandbox(env)})
	return reply, notes, err
}
