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

func openNotebook(env *tools.Env, name string) (string, *notebook.Notebook, error) {
	path, err := withEnding(env, name, ".ipynb")
	if err != nil {
		return "", nil, err
	}
	file, err := env.Workspace.Open(path)
	if err != nil {
		return path, nil, err
	}
	defer file.Close()
	book, err := notebook.Read(path, file)
	return path, book, err
}

func describeCells(env *tools.Env, name string) ([]string, error) {
	path, book, err := openNotebook(env, name)
	if err != nil {
		return nil, err
	}
	blocks := []string{fmt.Sprintf("%s has %d cells.", path, len(book.Cells))}
	for i, cell := range book.Cells {
		source := strings.TrimSpace(strings.TrimPrefix(string(cell.Source), chartScript))
		block := fmt.Sprintf("#%d (%s)\n%s", i+1, cell.Type, source)
		if len(cell.Outputs) > 0 {
			block += "\nOutput:\n" + chat.Clip(plain(cell.Outputs), 3000)
		}
		blocks = append(blocks, block)
	}
	return blocks, nil
}

func (s *service) readNotebook(ctx context.Context, env *tools.Env, in pathInput) (tools.Result, error) {
	var blocks []string
	err := tools.WithWhole(ctx, env, in.Path, func() (err error) {
		blocks, err = describeCells(env, in.Path)
		return err
	})
	if err != nil {
		return tools.Result{}, err
	}
	if env.Workspace.Ruled() { // a variable may hold a file that the rules hide
		return tools.Result{Text: strings.Join(blocks, "\n\n"), Outside: true}, nil
	}
	reply, err := s.evaluate(ctx, env, kernel.Call{Code: "print(_remora.variables(globals(), get_ipython().user_ns_hidden))", Existing: true})
	live := "Live variables:\n" + cmp.Or(plain(reply.Outputs), "none")
	if err != nil {
		live = "Live variables: " + err.Error()
	}
	return tools.Result{Text: strings.Join(append(blocks, live), "\n\n"), Outside: true}, nil
}
