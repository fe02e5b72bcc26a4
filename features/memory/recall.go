package memory

import (
	"cmp"
	"context"
	"strings"
	"time"

	"remora/store"
	"remora/tools"
)

const recalled = 8

type recallInput struct {
	Query string `json:"query,omitempty" jsonschema:"keywords, in the language they were said in; none gives the newest notes" max:"2000"`
}

func init() {
	tools.Register(tools.Spec[recallInput]{
		Name: "recall", Aliases: []string{"memory_recall"}, Capability: "memory", Repeatable: true,
		Description: "Search this chat's saved notes, and what was said in it before this conversation.",
		Run:         recall,
	})
}

func recall(ctx context.Context, env *tools.Env, in recallInput) (tools.Result, error) {
	q := newQuery(in.Query)
	if len(q) == 0 {
		return list(ctx, env, 0, recalled)
	}
	var notes []numberedNote
	err := env.Records.Read(ctx, func(tx *store.Tx) { notes = search(tx, q, nil) })
	if err != nil {
		return tools.Result{}, err
	}
	said, err := searchHistory(ctx, env, q)
	// Notes come first, but leave some room for what was said.
	notes = notes[:min(len(notes), recalled-min(len(said), 3))]
	said = said[:min(len(said), recalled-len(notes))]

	var result tools.Result
	var lines []string
	for _, note := range notes {
		lines = append(lines, describe(env, note))
	}
	for _, s := range said {
		lines = append(lines, s.line)
		result.Outside = result.Outside || s.outside
	}
	result.Text = cmp.Or(strings.Join(lines, "\n"), "Nothing matches. The search is by words, so try others, or another language.")
	if len(notes) > 0 {
		result.Commit = func(tx *store.Tx) {
			for _, found := range notes {
				if note, ok := Notes.Get(tx, "", found.id); ok {
					note.Uses, note.Used = note.Uses+1, time.Now()
					Notes.Put(tx, "", found.id, note)
				}
			}
		}
	}
	return result, err
}
