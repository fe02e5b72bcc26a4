package exec

import (
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/syntax"

	"remora/approvals/shell"
	"remora/internal/workspace"
	"remora/tools"
)

// tightDisk is the room below which a deletion is taken to be meant to free some.
const tightDisk = 32 << 20

// targets finds the files that a command plainly removes or writes, so that one card can name
// them before it runs. What it misses, the workspace still guards.
type targets struct {
	*tools.Assessment
	ws    *workspace.Workspace
	files fs.FS
	// dir is where the cd commands so far have led.
	dir string
	// unsure means that something is removed whose name is not plain.
	unsure bool
}

func findTargets(ws *workspace.Workspace, a *tools.Assessment, v shell.Verdict, command string) {
	script, err := syntax.NewParser().Parse(strings.NewReader(command), "")
	if err != nil {
		return
	}
	root, err := ws.Root()
	if err != nil {
		return
	}
	defer root.Close()
	t := targets{Assessment: a, ws: ws, files: root.FS(), dir: "."}
	for node := range syntax.Preorder(script) {
		switch node := node.(type) {
		case *syntax.CallExpr:
			t.command(node.Args)
		case *syntax.Redirect:
			if slices.Contains([]syntax.RedirOperator{syntax.RdrOut, syntax.AppOut, syntax.RdrAll, syntax.AppAll}, node.Op) {
				t.rewrite(node.Word)
			}
		}
	}
	if t.unsure && v.AddsNothing() && ws.Spare() < tightDisk {
		a.Removes = []string{"."}
	}
}

func (t *targets) command(words []*syntax.Word) {
	if len(words) < 2 {
		return
	}
	has := func(prefix string) bool {
		return slices.ContainsFunc(words[1:], func(w *syntax.Word) bool { return strings.HasPrefix(w.Lit(), prefix) })
	}
	operands := slices.DeleteFunc(slices.Clone(words[1:]), func(w *syntax.Word) bool { return strings.HasPrefix(w.Lit(), "-") })
	switch filepath.Base(words[0].Lit()) {
	case "cd":
		// An unknown folder counts as outside the workspace, from where no path resolves.
		t.dir = append(t.paths(words[len(words)-1]), "..")[0]
	case "rm", "unlink":
		for _, word := range operands {
			paths := t.paths(word)
			t.Removes = append(t.Removes, paths...)
			t.unsure = t.unsure || len(paths) == 0
		}
	case "find", "xargs":
		t.unsure = t.unsure || has("-delete") || has("rm")
	case "truncate", "touch", "tee", "shred":
		t.rewrite(operands...)
	case "cp":
		t.rewrite(words[len(words)-1])
		t.transfer(operands, false)
	case "mv":
		t.transfer(operands, true)
	case "sed":
		if has("-i") || has("--in-place") {
			t.rewrite(operands...)
		}
	}
}

// transfer notes where cp or mv puts each of its sources.
func (t *targets) transfer(operands []*syntax.Word, moving bool) {
	if len(operands) < 2 {
		return
	}
	for _, to := range t.paths(operands[len(operands)-1]) {
		info, err := fs.Stat(t.files, to)
		for _, word := range operands[:len(operands)-1] {
			for _, from := range t.paths(word) {
				if moving {
					t.Replaces = append(t.Replaces, from)
				}
				if err == nil && info.IsDir() {
					t.Replaces = append(t.Replaces, filepath.Join(to, filepath.Base(from)))
				} else {
					t.Replaces = append(t.Replaces, to)
				}
			}
		}
	}
}

func (t *targets) rewrite(words ...*syntax.Word) {
	for _, word := range words {
		for _, path := range t.paths(word) {
			if target, err := t.ws.Real(path); err == nil {
				t.Rewrites = append(t.Rewrites, target)
			}
		}
	}
}

// paths returns what a word names in the workspace, or nothing if that depends on how the command goes.
func (t *targets) paths(word *syntax.Word) (paths []string) {
	for node := range syntax.Preorder(word) {
		switch node := node.(type) {
		case *syntax.Word, *syntax.SglQuoted, *syntax.DblQuoted:
		case *syntax.Lit:
			if strings.ContainsAny(node.Value, "{~") {
				return nil
			}
		default:
			return nil
		}
	}
	pattern, err := expand.Pattern(&expand.Config{}, word)
	if err != nil || pattern == "" {
		return nil
	}
	if !filepath.IsAbs(pattern) {
		pattern = filepath.Join(t.dir, pattern)
	}
	if pattern, err = t.ws.Resolve(pattern); err != nil {
		return nil
	}
	matches, _ := fs.Glob(t.files, pattern)
	if len(matches) == 0 {
		matches = []string{pattern}
	}
	for _, match := range matches {
		if dir, err := t.ws.Real(filepath.Dir(match)); err == nil {
			paths = append(paths, filepath.Join(dir, filepath.Base(match)))
		}
	}
	return paths
}
