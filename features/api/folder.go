package api

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/approvals"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/gate"
	"remora/store"
	"remora/tools"
)

// needingBot selects the tools whose work only a running bot would do.
var needingBot = []string{"task", "@schedule", "@orchestration"}

// folder is a toolbox with no bot running. The client's own user is asked in place of a chat.
type folder struct {
	gate  *gate.Gate
	chat  chat.ID
	terms store.Terms
	files sync.Map // call → []string
}

// ServeFolder offers the tools in a chat's workspace over an MCP transport, until either ends. Any selectors narrow them.
func ServeFolder(ctx context.Context, g *gate.Gate, id chat.ID, terms store.Terms, selectors []string, transport mcp.Transport) error {
	_, badMode := approvals.ParseMode(terms.Mode)
	p, badProfile := g.Profiles.Find(terms.Profile)
	if err := errors.Join(badMode, badProfile, g.Catalog.CheckSelectors(selectors)); err != nil {
		return err
	}
	terms.Profile = p.Name
	if len(selectors) > 0 {
		terms.Scopes = [][]string{selectors}
	}
	f := &folder{gate: g, chat: id, terms: terms}
	return server{box: f, life: ctx}.build(ViewTools(f.env().Scope)).Run(ctx, transport)
}

func (f *folder) env() tools.Env {
	env := f.gate.OperatorEnv(f.chat, f.terms)
	env.Scope = without(without(env.Scope, conversational), needingBot)
	return env
}

func (f *folder) call(ctx context.Context, req request, meanwhile func(callView)) (callView, error) {
	env, call := f.env(), transcript.Call{Name: req.tool, Args: req.args}
	verdict := f.gate.Judge(ctx, env, call)
	if verdict.Outcome != approvals.Run && verdict.Outcome != approvals.Refuse {
		// What was approved is what runs: if the file under a diff has changed, it asks again.
		if approval := fmt.Sprintf("%x", hash(verdict.Digest+req.tool+req.args)); req.approved != approval {
			return callView{Status: waiting, Text: chat.Reveal(f.gate.Mask(f.chat, question(call, verdict))), approval: approval}, nil
		}
	}
	var progress atomic.Pointer[locales.Text]
	env.Progress = func(line locales.Text) { progress.Store(&line) }
	ended := make(chan gate.Outcome)
	go func() { ended <- f.gate.RunToEnd(ctx, env, call, verdict) }()
	for {
		select {
		case out := <-ended:
			return f.view(env, out), nil
		case <-time.After(progressEvery):
			view := callView{Status: running}
			if line := progress.Load(); line != nil {
				view.Text = f.gate.Mask(f.chat, line.Plain(locales.English))
			}
			meanwhile(view)
		}
	}
}

func (f *folder) view(env tools.Env, out gate.Outcome) callView {
	view := callView{ID: env.Call, Status: done, Text: out.Text}
	if out.Failed {
		view.Status = failed
	}
	for _, file := range out.Files {
		view.paths = append(view.paths, file.Path)
	}
	if len(view.paths) > 0 {
		f.files.Store(env.Call, view.paths)
	}
	view.attach(env, func(i int) string {
		return (&url.URL{Scheme: "file", Path: filepath.Join(env.Workspace.Dir(), view.paths[i])}).String()
	})
	return view
}

// question is a card as plain text.
func question(call transcript.Call, v gate.Verdict) string {
	card := v.Card(call)
	blocks := []string{card.Title.Plain(locales.English)}
	if card.Preview != "" {
		blocks = append(blocks, card.Preview)
	}
	blocks = append(blocks, card.Risk.Plain(locales.English))
	for _, warning := range v.Warnings {
		blocks = append(blocks, warning.Plain(locales.English))
	}
	return strings.Join(blocks, "\n\n")
}

func (f *folder) open(_ context.Context, call string, index int) (io.ReadCloser, error) {
	made, _ := f.files.Load(call)
	paths, _ := made.([]string)
	if index < 0 || index >= len(paths) {
		return nil, errors.New("the call made no such file")
	}
	return openDownload(f.env(), paths[index])
}
