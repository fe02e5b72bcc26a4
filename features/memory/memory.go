// Package memory is @memory: a chat's lasting notes, and search over them and over what was said in it.
package memory

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/store"
	"remora/tools"
)

// Extraction is a service whose presence asks the model to save lasting facts unprompted.
type Extraction struct{}

const (
	// briefBudget is the most bytes of notes that reach a run unasked.
	briefBudget = 1600
	briefNotes  = 16
	// alwaysMark starts the words of a note that applies whatever the topic.
	alwaysMark = "!"
)

func init() {
	tools.RegisterCapability(tools.Capability{Name: "memory", Summary: "search, list and delete saved notes; search earlier conversations", Brief: brief})
}

// brief gives notes only. What was merely said or read in another thread reaches a prompt through recall alone.
func brief(ctx context.Context, env *tools.Env) string {
	var lines []string
	_ = env.Records.View(ctx, func(tx *store.Tx) error {
		if Notes.Last(tx, "") == 0 {
			return nil
		}
		for _, note := range choose(tx, env.Run.Request) {
			lines = append(lines, line(env, note))
		}
		if lines == nil {
			lines = []string{"(none)"}
		}
		lines = slices.Insert(lines, 0, "[Saved notes that may matter, in place of any listed before:]")
		return nil
	})
	if _, on := env.Services[reflect.TypeFor[Extraction]()]; on {
		lines = append(lines, "[When the user states a lasting fact or preference, save it with remember without being asked.]")
	}
	return strings.Join(lines, "\n")
}

// choose fills the budget from three lists in turn: on topic, always applying, and newest.
func choose(tx *store.Tx, request string) (chosen []found) {
	var topical, always, newest []uint64
	for _, note := range search(tx, newQuery(request), func(id uint64, words []byte) {
		if len(always) < briefNotes && bytes.HasPrefix(words, []byte(alwaysMark)) {
			always = append(always, id)
		} else if len(newest) < briefNotes {
			newest = append(newest, id)
		}
	}) {
		topical = append(topical, note.id)
	}
	left := briefBudget
	for _, id := range slices.Concat(topical[:min(len(topical), briefNotes/2)], always, newest) {
		if len(chosen) == briefNotes || slices.ContainsFunc(chosen, func(f found) bool { return f.id == id }) {
			continue
		}
		note, _ := Notes.Get(tx, "", id)
		note.Text = chat.Clip(note.Text, 300)
		if len(note.Text) <= left {
			chosen, left = append(chosen, found{Note: note, id: id}), left-len(note.Text)
		}
	}
	// The same notes make the same text, which is then not given again.
	slices.SortFunc(chosen, func(a, b found) int { return cmp.Compare(a.id, b.id) })
	return chosen
}

// line shows a note to the model.
func line(env *tools.Env, note found) string {
	zone, _ := env.Zone()
	facts := note.Category + ", " + note.Saved.In(zone).Format("2006-01-02")
	if env.Settings.Group {
		facts += fmt.Sprintf(", from %q", note.By.Name)
	}
	return fmt.Sprintf("#%d %s (%s)", note.id, note.Text, facts)
}
