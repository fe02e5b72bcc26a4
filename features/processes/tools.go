package processes

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/features/processes/procs"
	"remora/internal/workspace"
	"remora/tools"
	"remora/tools/exec"
)

const longestWait = 20 * time.Second

type processInput struct {
	ID string `json:"id"`
}

type outputInput struct {
	processInput
	Tail        int             `json:"tail,omitempty" default:"50" min:"1" jsonschema:"lines"`
	WaitMS      *int            `json:"wait_ms,omitempty" min:"0" jsonschema:"wait this long, up to 20000, for new output, the port or the end"`
	WaitForPort json.RawMessage `json:"wait_for_port,omitempty" types:"integer,boolean" jsonschema:"a port, or true for any"`
}

func (s *service) processOutput() *tools.Tool {
	return tools.New(tools.Spec[outputInput]{
		Name: "process_output", Capability: "exec", Repeatable: true,
		Description: "Get a background process's status, ports and latest output.", Run: s.output,
	})
}

func (s *service) output(ctx context.Context, env *tools.Env, in outputInput) (tools.Result, error) {
	if env.Workspace.Hides() {
		return tools.Result{}, workspace.ErrHides
	}
	p, err := s.find(env, in.ID)
	if err != nil {
		return tools.Result{}, err
	}
	port, _ := strconv.Atoi(string(in.WaitForPort))
	wantsPort := port > 0 || string(in.WaitForPort) == "true"
	isOpen := func(ports []int) bool { return port <= 0 && len(ports) > 0 || slices.Contains(ports, port) }
	var wait time.Duration
	if in.WaitMS != nil {
		wait = time.Duration(min(int64(*in.WaitMS), longestWait.Milliseconds())) * time.Millisecond
	} else if wantsPort {
		wait = longestWait
	}
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	p.Await(waiting, func(ports []int, unread bool) bool { return wantsPort && isOpen(ports) || !wantsPort && unread })
	note := ""
	if info := p.Info(); wantsPort && info.Status == procs.Running && !isOpen(info.Ports) {
		note = fmt.Sprintf("The port is still not open after %v.", wait)
	}
	return report(p, in.Tail, note), ctx.Err()
}

func (s *service) stopProcess() *tools.Tool {
	return tools.New(tools.Spec[processInput]{
		Name: "stop_process", Capability: "exec", Repeatable: true,
		Description: "Stop a background process and all that it started.",
		Run: func(_ context.Context, env *tools.Env, in processInput) (tools.Result, error) {
			p, err := s.find(env, in.ID)
			if err != nil {
				return tools.Result{}, err
			}
			if info := p.Info(); !mayStop(env.Run.Starter, info) {
				return tools.Result{}, fmt.Errorf("%s was started by someone else; only they or an owner can stop it", info.Name)
			}
			p.Stop()
			return tools.Result{Text: describe(p.Info())}, nil
		},
	})
}

func (s *service) listProcesses() *tools.Tool {
	return tools.New(tools.Spec[struct{}]{
		Name: "list_processes", Capability: "exec", Repeatable: true,
		Description: "List this chat's background processes.",
		Run: func(_ context.Context, env *tools.Env, _ struct{}) (tools.Result, error) {
			return tools.Result{Text: s.listing(env)}, nil
		},
	})
}

func (s *service) find(env *tools.Env, id string) (*procs.Proc, error) {
	if p := s.table.Find(env.Chat, strings.TrimSpace(id)); p != nil {
		return p, nil
	}
	return nil, fmt.Errorf("there is no process %q; processes end when the bot restarts.\n%s", id, s.listing(env))
}

func (s *service) listing(env *tools.Env) string {
	var lines []string
	for _, p := range s.table.List(env.Chat) {
		lines = append(lines, describe(p.Info()))
	}
	return cmp.Or(strings.Join(lines, "\n"), "This chat has no background processes.")
}

func describe(info procs.Info) string {
	text := fmt.Sprintf("%s: id %s, pid %d, status %s, uptime %d s, ports %v", info.Name, info.ID, info.PID, info.Status, info.Uptime, info.Ports)
	switch {
	case info.Limit != nil:
		return text + ". " + info.Limit.Error()
	case info.ExitCode != nil:
		return fmt.Sprintf("%s, exit status %d", text, *info.ExitCode)
	}
	return text
}

func report(p *procs.Proc, lines int, note string) tools.Result {
	info, log := p.Info(), p.Read(lines)
	switch {
	case info.Status == procs.Crashed:
		note += exec.Advice(log, info.Network)
	case info.Status == procs.Running && log == "":
		note += " It has printed nothing so far: it may be starting, quiet by design, or buffering its output."
	}
	parts := slices.DeleteFunc([]string{describe(info), strings.TrimSpace(note), log}, func(part string) bool { return part == "" })
	return tools.Result{Text: strings.Join(parts, "\n"), Failed: info.Status == procs.Crashed, Outside: info.Network}
}
