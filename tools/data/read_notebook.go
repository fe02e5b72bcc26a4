package data

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remora/internal/chat"
	"remora/tools"
	"remora/tools/data/kernel"
	"remora/tools/data/notebook"
)

type pathInput struct {
	Path string `json:"path"`
}

func (s *service) readNotebookTool() *tools.Tool {
	return tools.New(tools.Spec[pathInput]{
		Name: "read_notebook", Capability: capability, Repeatable: true,
		Description: "Read a Jupyter notebook's cells and saved outputs, and list the kernel's live variables.",
		Run:         s.readNotebook,
	})
}

func openNotebook(env *tools.Env, path string) (*notebook.Notebook, error) {
	file, err := env.Workspace.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return notebook.Read(path, file)
}

func (s *service) readNotebook(ctx context.Context, env *tools.Env, in pathInput) (tools.Result, error) {
	path, err := withExtension(env, in.Path, ".ipynb")
	if err != nil {
		return tools.Result{}, err
	}
	var blocks []string
	err = tools.WithWhole(ctx, env, path, func() error {
		book, err := openNotebook(env, path)
		if err != nil {
			return err
		}
		blocks = append(blocks, fmt.Sprintf("%s has %d cells.", path, len(book.Cells)))
		for i, cell := range book.Cells {
			source := strings.TrimSpace(strings.TrimPrefix(string(cell.Source), chartScript))
			block := fmt.Sprintf("#%d (%s)\n%s", i+1, cell.Type, source)
			if len(cell.Outputs) > 0 {
				block += "\nOutput:\n" + chat.Clip(outputText(cell.Outputs), 3000)
			}
			blocks = append(blocks, block)
		}
		return nil
	})
	if err != nil {
		return tools.Result{}, err
	}
	if !env.Workspace.Ruled() { // a variable may hold a file that the rules hide
		reply, err := s.evaluate(ctx, env, kernel.Call{Code: "print(_remora.variables(globals(), get_ipython().user_ns_hidden))", MustBeRunning: true})
		live := "Live variables:\n" + cmp.Or(outputText(reply.Outputs), "none")
		if err != nil {
			live = "Live variables: " + err.Error()
		}
		blocks = append(blocks, live)
	}
	return tools.Result{Text: strings.Join(blocks, "\n\n"), Outside: true}, nil
}
