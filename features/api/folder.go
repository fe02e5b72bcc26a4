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

// needABot selects the tools whose work only a running bot would do.
var needABot = []string{"task", "@schedule", "@orchestration"}

// Folder offers the tools with no bot running. The client's own user is asked in place of a chat.
type Folder struct {
	Gate *gate.Gate
	// Chat is the one whose workspace is the folder.
	Chat  chat.ID
	Terms store.Terms

	files sync.Map // call → []string
}

// Serve answers over an MCP transport, until either ends.
func (f *Folder) Serve(ctx context.Context, transport mcp.Transport) error {
	return server{box: f, life: ctx}.build(ViewTools(f.env().Scope)).Run(ctx, transport)
}

func (f *Folder) env() tools.Env {
	env := f.Gate.OperatorEnv(f.Chat, f.Terms)
	env.Scope = without(without(env.Scope, conversational), needABot)
	return env
}

func (f *Folder) call(ctx context.Context, req request, meanwhile func(callView)) (callView, error) {
	env, call := f.env(), transcript.Call{Name: req.tool, Args: req.args}
	verdict := f.Gate.Judge(ctx, env, call)
	if verdict.Outcome != approvals.Run && verdict.Outcome != approvals.Refuse {
		// What was approved is what runs: if the file under a diff has changed, it asks again.
		if approval := fmt.Sprintf("%x", hash(verdict.Digest+req.tool+req.args)); req.approved != approval {
			return callView{Status: waiting, Text: chat.Reveal(f.Gate.Mask(f.Chat, question(call, verdict))), approval: approval}, nil
		}
	}
	var progress atomic.Pointer[locales.Text]
	env.Progress = func(line locales.Text) { progress.Store(&line) }
	ended := make(chan gate.Outcome)
	go func() { ended <- f.Gate.RunToEnd(ctx, env, call, verdict) }()
	for {
		select {
		case out := <-ended:
			return f.view(env, out), nil
		case <-time.After(progressEvery):
			view := callView{Status: running}
			if line := progress.Load(); line != nil {
				view.Text = f.Gate.Mask(f.Chat, line.Plain(locales.English))
			}
			meanwhile(view)
		}
	}
}

func (f *Folder) view(env tools.Env, out gate.Outcome) callView {
	view := callView{ID: env.Call, Status: done, Text: out.Text}
	if out.Failed {
		view.Status = failed
	}
	var paths []string
	for _, file := range out.Files {
		paths = append(paths, file.Path)
	}
	if len(paths) > 0 {
		f.files.Store(env.Call, paths)
	}
	view.attach(env.Workspace, paths, func(i int) string {
		return (&url.URL{Scheme: "file", Path: filepath.Join(env.Workspace.Dir(), paths[i])}).String()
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

func (f *Folder) open(_ context.Context, call string, index int) (io.ReadCloser, error) {
	made, _ := f.files.Load(call)
	paths, _ := made.([]string)
	if index < 0 || index >= len(paths) {
		return nil, errors.New("the call made no such file")
	}
	return f.env().Workspace.Open(paths[index])
}
