// Package syntax finds syntax errors in a workspace's source files, without running them.
package syntax

import (
	"bytes"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"go/parser"
	"go/scanner"
	"go/token"
	"io"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/internal/workspace"
)

const largest = 2 << 20

var (
	//go:embed check.py
	pythonChecker string
	//go:embed check.js
	nodeChecker string
)

// Problem is a syntax error.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

func (p Problem) String() string {
	return fmt.Sprintf("%s:%d: %s", p.Path, p.Line, chat.Clip(p.Message, 300))
}

// Report is what Check found.
type Report struct {
	Checked  int
	Problems []Problem
	// Skipped says what could not be checked, and why.
	Skipped []string
}

// A language is parsed in this process, or by its own interpreter, which reads a list of paths and prints problems.
type language struct {
	parse   func(path string, source []byte) []Problem
	checker []string
}

var (
	python     = &language{checker: []string{"python3", "-ISc", pythonChecker}}
	javascript = &language{checker: []string{"node", "--experimental-vm-modules", "--no-warnings", "-e", nodeChecker}}
	languages  = map[string]*language{
		".py": python, ".js": javascript, ".mjs": javascript, ".cjs": javascript, ".json": {parse: parseJSON}, ".go": {parse: parseGo},
	}
)

// Known reports whether a file is of a kind that Check reads.
func Known(path string) bool {
	// These take comments, which JSON does not.
	name := filepath.Base(path)
	if filepath.Ext(name) == ".json" && (strings.HasPrefix(name, "tsconfig") || strings.HasPrefix(name, "jsconfig") || filepath.Base(filepath.Dir(path)) == ".vscode") {
		return false
	}
	return languageOf(path) != nil
}

func languageOf(path string) *language { return languages[strings.ToLower(filepath.Ext(path))] }

// Check reads resolved paths that are Known, starting at most one interpreter a language.
func Check(ctx context.Context, box *sandbox.Sandbox, ws *workspace.Workspace, paths []string) (r Report) {
	batches := map[*language][]string{}
	for _, path := range paths {
		source, err := read(ws, path)
		switch lang := languageOf(path); {
		case ctx.Err() != nil:
			return r
		case err != nil:
			r.Skipped = append(r.Skipped, err.Error())
		case lang.parse != nil:
			r.Checked++
			r.Problems = append(r.Problems, lang.parse(path, source)...)
		default:
			batches[lang] = append(batches[lang], path)
		}
	}
	for lang, batch := range batches {
		if problems, err := runChecker(ctx, box, ws, lang.checker, batch); err != nil {
			r.Skipped = append(r.Skipped, fmt.Sprintf("%s: %v", chat.Clip(strings.Join(batch, ", "), 200), err))
		} else {
			r.Checked += len(batch)
			r.Problems = append(r.Problems, problems...)
		}
	}
	slices.SortStableFunc(r.Problems, func(a, b Problem) int { return strings.Compare(a.Path, b.Path) })
	return r
}

func read(ws *workspace.Workspace, path string) ([]byte, error) {
	f, err := ws.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	source, err := io.ReadAll(io.LimitReader(f, largest+1))
	if len(source) > largest {
		return nil, fmt.Errorf("%s is over 2 MiB", path)
	}
	return bytes.TrimPrefix(source, []byte("\uFEFF")), err
}

func runChecker(ctx context.Context, box *sandbox.Sandbox, ws *workspace.Workspace, checker, paths []string) (problems []Problem, err error) {
	if _, err := programs.Find(checker[0]); err != nil {
		return nil, err
	}
	list, _ := json.Marshal(paths) // strings always encode
	var out, stderr bytes.Buffer
	exit, err := box.Run(ctx, sandbox.Command{
		Args: checker, Dir: ws.Dir(), Read: []string{ws.Dir()}, Timeout: time.Minute, MaxOutput: 8 << 20,
		Stdin: bytes.NewReader(list), Stdout: &out, Stderr: &stderr,
	})
	if err != nil {
		return nil, err
	} else if exit != 0 {
		return nil, fmt.Errorf("%s failed: %s", checker[0], chat.Clip(stderr.String(), 300))
	}
	return problems, json.Unmarshal(out.Bytes(), &problems)
}

func parseJSON(path string, source []byte) []Problem {
	problem, found := errors.AsType[*json.SyntaxError](json.Unmarshal(source, new(json.RawMessage)))
	if !found {
		return nil
	}
	return []Problem{{path, 1 + bytes.Count(source[:max(0, problem.Offset-1)], []byte("\n")), problem.Error()}}
}

func parseGo(path string, source []byte) (problems []Problem) {
	_, err := parser.ParseFile(token.NewFileSet(), path, source, parser.SkipObjectResolution)
	list, _ := errors.AsType[scanner.ErrorList](err)
	for _, problem := range list[:min(len(list), 5)] {
		problems = append(problems, Problem{path, problem.Pos.Line, problem.Msg})
	}
	return problems
}
