// Package vfs runs file commands over the workspace and a run's pools, with no process.
package vfs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"remora/approvals"
	"remora/internal/workspace"
	"remora/tools"
)

type input struct {
	Command string `json:"command" min:"1" max:"100000"`
}

// Pools are the folders that a run shares with other chats.
type Pools interface {
	Names(env *tools.Env) []string
	// Folder fails, with the reason, unless the run is in the pool.
	Folder(env *tools.Env, name string) (*workspace.Workspace, error)
}

// New returns vfs_execute, which shows each of a run's pools under /pools.
func New(pools Pools) tools.Bundle {
	return tools.Bundle{
		Capabilities: []tools.Capability{{Name: "vfs", OptIn: true, Summary: "ls, cat, cp, mv over the workspace and pools' folders"}},
		Tools: []*tools.Tool{tools.New(tools.Spec[input]{
			Name: "vfs_execute", Capability: "vfs", Risk: approvals.Low,
			Description: "Run ls, find, cat, head, tail, wc, grep, echo, mkdir, touch, cp, mv or rm, with wildcards, |, &&, > and >>. " +
				"Relative paths are in the workspace; a pool's folder is /pools/NAME. It stops at the first failure.",
			Assess: func(ctx context.Context, env *tools.Env, in input, a *tools.Assessment) error {
				return assess(ctx, newMounts(env, pools), in, a)
			},
			Run: func(ctx context.Context, env *tools.Env, in input) (tools.Result, error) {
				return execute(ctx, newMounts(env, pools), in)
			},
		})},
	}
}

func execute(ctx context.Context, m *mounts, in input) (tools.Result, error) {
	steps, err := parse(in.Command)
	if err != nil {
		return tools.Result{}, err
	}
	defer m.close()
	turn := &bulkyTurn{ctx: ctx}
	defer turn.end()
	printed := output{turn: turn}
	var piped io.Reader
	for _, s := range steps {
		sh := &shell{mounts: m, ctx: ctx, in: piped, out: output{turn: turn}}
		if err = sh.run(s); err == nil && s.piped {
			piped = &sh.out.text
			continue
		}
		if errors.Is(err, errFull) {
			// Only the beginning of an output that overflowed is shown.
			sh.out.text.Truncate(min(sh.out.text.Len(), tools.Bulky))
		}
		_, full := sh.out.text.WriteTo(&printed)
		piped = nil
		err = cmp.Or(err, full)
		if err != nil {
			fmt.Fprintf(&printed.text, "\n%s: %v", s.name, err)
			break
		}
	}
	// Other chats may have written a pool's files and their names, so these are outside content.
	return tools.Result{Text: cmp.Or(strings.Trim(printed.text.String(), "\n"), "(no output)"), Failed: err != nil, Outside: m.shared && printed.text.Len() > 0}, nil
}

func (s *shell) run(st step) error {
	if err := cmp.Or(commands[st.name].run(s, st.options), s.halted()); err != nil || st.into == "" {
		return err
	}
	defer s.out.text.Reset()
	return s.redirect(st.into, st.appending)
}
