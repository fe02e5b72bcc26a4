package data

import (
	"context"
	"errors"
	"strings"
	"testing"

	"remora/internal/workspace"
	"remora/tools"
	"remora/tools/data/kernel"
	"remora/tools/data/notebook"
)

func TestALargeNotebookWaitsItsTurnUnderEitherName(t *testing.T) {
	env := &tools.Env{Workspace: workspace.New(t.TempDir(), t.TempDir())}
	book := notebook.New()
	book.Add("markdown", strings.Repeat("x", tools.Bulky))
	if err := saveNotebook(env, "large.ipynb", book); err != nil {
		t.Fatal(err)
	}
	done, err := tools.TakeBulkyTurn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	defer done()
	stopped, stop := context.WithCancel(t.Context())
	stop()
	s := &service{kernels: &kernel.Pool{}}
	for _, name := range []string{"large.ipynb", "large"} {
		if _, err := s.readNotebook(stopped, env, pathInput{Path: name}); !errors.Is(err, context.Canceled) {
			t.Errorf("%s was read out of turn: %v", name, err)
		}
	}
	if _, err := appendCell(stopped, env, "large.ipynb", "1", kernel.Reply{}); !errors.Is(err, context.Canceled) {
		t.Errorf("a cell was added out of turn: %v", err)
	}
	if number, err := appendCell(stopped, env, "new.ipynb", "1", kernel.Reply{}); number != 1 || err != nil {
		t.Errorf("a new notebook needs no turn, but gave cell %d and %v", number, err)
	}
}
