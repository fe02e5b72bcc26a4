package studio

import (
	"context"
	"encoding/json"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/media"
	"remora/runtime/inbox"
	"remora/store"
	"remora/tools"
)

// mostSteps is what one call takes, and mostEdits how many results' steps are remembered for a person.
const mostSteps, mostEdits = 20, 8

// edit is how a file was made, all the way from one that was not the result of an edit.
type edit struct {
	// Kind is that of the first file, and Tool is what the steps were given to.
	Kind   media.Kind        `json:"kind"`
	Tool   string            `json:"tool"`
	Steps  []json.RawMessage `json:"steps"`
	Result string            `json:"result"`
	// Original is the last file with no captions, whose transcript holds their corrections. The steps from Since on
	// lead from it to the result, and Stamps are those two files'.
	Original string    `json:"original,omitempty"`
	Since    int       `json:"since,omitempty"`
	Stamps   [2]string `json:"stamps,omitzero"`
}

// recentEdits are a person's, oldest first.
type recentEdits struct {
	Edits []edit    `json:"edits"`
	At    time.Time `json:"at"`
}

var recent = store.NewTable[chat.UserID]("recent_edits", store.Rules[recentEdits]{
	Forget:  store.Erased,
	Expired: func(r recentEdits, _ store.Lives) bool { return time.Since(r.At) > 30*store.Day },
})

var againLabel = locales.New("edit.again")

// editTool returns the tool that edits a kind of file.
func editTool(kind media.Kind) string {
	if kind == media.Image {
		return "image_edit"
	}
	return "media_edit"
}

// remember returns the write that records an edit for Same again. An edit of a result adds to the steps that made that.
func remember[S any](env *tools.Env, tool string, source media.File, steps []S, result string) func(*store.Tx) {
	stamps := [2]string{env.Workspace.Stamp(source.Name), env.Workspace.Stamp(result)}
	return func(tx *store.Tx) {
		record, _ := recent.Get(tx, env.Run.Starter.ID)
		made := edit{Kind: source.Kind, Tool: tool, Result: result, Original: source.Name, Stamps: stamps}
		for _, earlier := range record.Edits {
			if earlier.Result == source.Name && earlier.Tool == tool && len(earlier.Steps)+len(steps) <= mostSteps {
				made.Kind, made.Steps = earlier.Kind, slices.Clone(earlier.Steps)
				made.Original, made.Since, made.Stamps = source.Name, len(earlier.Steps), stamps
				if earlier.Stamps[1] == stamps[0] && media.Captioned(decodeSteps[media.Step](earlier.Steps[earlier.Since:])) {
					made.Original, made.Since, made.Stamps[0] = earlier.Original, earlier.Since, earlier.Stamps[0]
				}
			}
		}
		for _, step := range steps {
			// The words that were misheard are not in another clip.
			if spoken, ok := any(&step).(*media.Step); ok {
				spoken.Corrections = nil
			}
			raw, _ := json.Marshal(step) // plain data
			made.Steps = append(made.Steps, raw)
		}
		record.Edits = append(record.Edits[max(0, len(record.Edits)+1-mostEdits):], made)
		record.At = time.Now()
		recent.Put(tx, env.Run.Starter.ID, record)
	}
}

// lastEdit returns a person's latest edit that another file of a kind could be given. It has no steps if there is none.
func lastEdit(tx *store.Tx, person chat.UserID, kind media.Kind) edit {
	record, _ := recent.Get(tx, person)
	for _, made := range slices.Backward(record.Edits) {
		// A collage is of particular pictures.
		collage := slices.ContainsFunc(decodeSteps[anyStep](made.Steps), func(s anyStep) bool { return s.Operation == "collage" })
		if made.Kind == kind && made.Tool == editTool(kind) && len(made.Steps) <= mostSteps && !collage {
			return made
		}
	}
	return edit{}
}

func decodeSteps[S any](raw []json.RawMessage) []S {
	steps := make([]S, len(raw))
	for i := range raw {
		_ = json.Unmarshal(raw[i], &steps[i]) // as remember wrote it
	}
	return steps
}

// repeatable returns the steps of a person's last edit, if a file could take them.
func repeatable(ctx context.Context, t *inbox.Turn, file media.Info) ([]json.RawMessage, error) {
	var last edit
	err := t.View(ctx, func(tx *store.Tx) { last = lastEdit(tx, t.From.ID, file.Kind) })
	if file.Kind != media.Image && !media.CanEdit(file, decodeSteps[media.Step](last.Steps)) {
		return nil, err
	}
	return last.Steps, err
}

// offerAgain adds to a menu's question what Same again would do, and returns its button. With no steps it adds neither.
func offerAgain(language, question string, about subject, steps []json.RawMessage) (markdown string, again []store.Option) {
	if len(steps) == 0 {
		return question, nil
	}
	means := locales.New("edit.again_means").With("Edits", describeSteps(steps, language))
	return question + "\n" + means.Markdown(language), []store.Option{{Label: againLabel.Plain(language), Choice: press{subject: about, Button: againButton, Steps: steps}.choice()}}
}
