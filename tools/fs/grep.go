package fs

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"remora/internal/panics"
	"remora/tools"
	"remora/tools/fs/place"
)

const batchSize = 64

type grepInput struct {
	Pattern       string `json:"pattern" min:"1" max:"2000" jsonschema:"regular expression (RE2), matched within a line"`
	Path          string `json:"path,omitempty" jsonschema:"file or folder"`
	Glob          string `json:"glob,omitempty" jsonschema:"only such files, as *.go"`
	Context       int    `json:"context,omitempty" min:"0" max:"50" jsonschema:"lines around each match"`
	MaxResults    int    `json:"max_results,omitempty" default:"100" min:"1" max:"10000"`
	CaseSensitive bool   `json:"case_sensitive,omitempty"`
}

func init() {
	tools.Register(tools.Spec[grepInput]{
		Name: "grep", Aliases: []string{"search_files", "vfs_grep"}, Capability: "fs", Repeatable: true,
		Description: "Search text files; gives file:line:text. Skips .git, node_modules and venvs unless path is inside one.",
		Assess: func(_ context.Context, env *tools.Env, in grepInput, a *tools.Assessment) error {
			return assessRead(env, in.Path, a)
		},
		Run: grep,
	})
}

// batch is some files of one folder, and what was found in them.
type batch struct {
	dir   string
	names []string
	// hits are the matching lines as shown, each with those around it, and size their bytes.
	hits     [][]byte
	size     int
	tooLarge []string
	err      error
}

func grep(ctx context.Context, env *tools.Env, in grepInput) (tools.Result, error) {
	top, err := place.Open(env.Workspace, in.Path)
	if err != nil {
		return tools.Result{}, err
	}
	defer top.Root.Close()
	if top.Rel, err = env.Workspace.Real(top.Rel); err != nil {
		return tools.Result{}, err
	}
	wanted, err := newPattern(in.Pattern, in.CaseSensitive)
	if err != nil {
		return tools.Result{}, err
	}
	// Batches are handed out in order and all finish, so the first results are always the same.
	var (
		batches      []*batch
		found, shown atomic.Int64
		workers      sync.WaitGroup
	)
	queue := make(chan *batch, 4)
	for range min(runtime.GOMAXPROCS(0), 4) {
		workers.Go(func() {
			s := searcher{pattern: newMatcher(wanted), around: in.Context, most: in.MaxResults + 1, content: make([]byte, window)}
			for b := range queue {
				b.err = panics.Catch(func() error {
					s.search(ctx, top.Root, b)
					return nil
				})
				found.Add(int64(len(b.hits)))
				shown.Add(int64(b.size))
			}
		})
	}
	err = eachBatch(ctx, top, in.Glob, func(b *batch) bool {
		batches = append(batches, b)
		queue <- b
		return found.Load() <= int64(in.MaxResults) && shown.Load() <= mostShown
	})
	close(queue)
	workers.Wait()
	for _, b := range batches {
		err = cmp.Or(err, b.err)
	}
	return tools.Result{Text: showHits(batches, in.MaxResults)}, cmp.Or(err, ctx.Err())
}

func eachBatch(ctx context.Context, top place.Place, glob string, visit func(*batch) bool) error {
	info, err := top.Root.Stat(top.Rel)
	if err != nil {
		return top.Explain(err)
	}
	if !info.IsDir() {
		visit(&batch{dir: filepath.Dir(top.Rel), names: []string{filepath.Base(top.Rel)}})
		return nil
	}
	matches, err := globber(top.Rel, glob)
	if err != nil {
		return err
	}
	return eachFolder(ctx, top, func(dir string, entries []fs.DirEntry) bool {
		var names []string
		for _, entry := range entries {
			if entry.Type().IsRegular() && (glob == "" || matches(filepath.Join(dir, entry.Name()))) {
				names = append(names, entry.Name())
			}
		}
		for chunk := range slices.Chunk(names, batchSize) {
			if !visit(&batch{dir: dir, names: chunk}) {
				return false
			}
		}
		return true
	})
}

func showHits(batches []*batch, most int) string {
	var text strings.Builder
	var notes []string
	count, stopped := 0, ""
	for _, b := range batches {
		for _, h := range b.hits {
			if count == most {
				stopped = fmt.Sprintf("[Stopped at %d matches; narrow the search or raise max_results.]\n", most)
			} else if text.Len() <= mostShown {
				text.Write(h)
				count++
			}
		}
		for _, name := range b.tooLarge {
			notes = append(notes, fmt.Sprintf("[%s is over %d MB and was not searched; use run_shell.]\n", filepath.Join(b.dir, name), largestSearched/1_000_000))
		}
	}
	if count == 0 {
		stopped = "No matches.\n"
	} else if text.Len() > mostShown {
		stopped = fmt.Sprintf("[Stopped at %d matches, which fill %d MiB; narrow the search or lower context.]\n", count, mostShown>>20)
	}
	text.WriteString(stopped + strings.Join(notes, ""))
	return strings.TrimSuffix(text.String(), "\n")
}
