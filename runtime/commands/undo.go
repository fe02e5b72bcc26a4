package commands

import (
	"context"
	"strings"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/intake"
	"remora/store"
)

// pathsNamed is how many paths of each sort a report lists.
const pathsNamed = 12

func addUndo(in *intake.Intake) {
	for i, name := range []string{"undo", "redo"} {
		handle := func(ctx context.Context, t *intake.Turn) error { return reverse(ctx, t, name == "redo") }
		in.AddCommand(intake.Command{Name: name, Order: 40 + 10*i, Handle: handle})
		in.AddAction(name, handle)
	}
}

func reverse(ctx context.Context, t *intake.Turn, redo bool) error {
	nothing, heading, back := locales.New("undo.nothing"), locales.New("undo.undone"), "redo"
	label := locales.New("undo.redo")
	if redo {
		nothing, heading, back = locales.New("undo.nothing_to_redo"), locales.New("undo.redone"), "undo"
		label = locales.New("button.undo")
	}
	report, err := t.Workspace.Reverse(ctx, workspace.Reversal{ID: t.ID, Redo: redo, Choose: func(runs []string) (run string, refusal error) {
		if err := t.View(ctx, func(tx *store.Tx) { run, refusal = chooseRun(tx, t, runs) }); err != nil {
			return "", err
		}
		return run, refusal
	}})
	switch {
	case err != nil:
		return err
	case len(reportLines(report, locales.English)) == 0:
		return nothing
	case len(report.Restored)+len(report.Removed) == 0:
		t.Send(chat.Outgoing{Text: reportText(locales.New("undo.unchanged"), report, t.Language())})
		return nil
	}
	t.Send(chat.Outgoing{Text: reportText(heading, report, t.Language())}, []store.Option{t.Option(label, back, report.Run)})
	// Without this the model would go on believing in the files as it left them.
	note := "[The user reversed a task's file changes. " + reportText(heading, report, locales.English) + "]"
	t.Post(store.Event{Kind: store.EventNote, Request: &store.Request{Parts: []transcript.Part{{Text: note, Context: true}}}})
	return nil
}

// chooseRun returns the button's run, or else the latest that this person may
// reverse. A command in a thread keeps to that thread's runs.
func chooseRun(tx *store.Tx, t *intake.Turn, runs []string) (run string, refusal error) {
	if t.Choice != nil {
		runs = []string{t.Choice.Arg}
	}
	ongoing := map[string]store.RunSummary{}
	for _, row := range store.Conversations.All(tx) {
		if active := row.Value.Run; active != nil {
			if _, known := ongoing[active.Root()]; !known || active.ID == active.Root() {
				ongoing[active.Root()] = store.RunSummary{Conversation: row.Key, Starter: active.Starter}
			}
		}
	}
	for _, run := range runs {
		summary, ended := store.Runs.Get(tx, run)
		current, active := ongoing[run]
		if !ended {
			summary = current
		}
		switch {
		case t.Choice == nil && t.At.Thread != "" && summary.Conversation != t.Conversation:
		case t.From.Role != chat.Owner && t.From.ID != summary.Starter.ID:
			refusal = locales.New("undo.not_yours")
		case active:
			return "", locales.New("undo.active")
		default:
			return run, nil
		}
	}
	return "", refusal
}

func reportText(heading locales.Text, report workspace.Report, lang string) string {
	return heading.Markdown(lang) + "\n\n" + strings.Join(reportLines(report, lang), "\n\n")
}

func reportLines(report workspace.Report, lang string) (lines []string) {
	add := func(heading locales.Text, paths []string) {
		if len(paths) == 0 {
			return
		}
		list := heading.Markdown(lang)
		for _, path := range paths[:min(len(paths), pathsNamed)] {
			list += "\n- " + chat.Code(printable(path))
		}
		if more := len(paths) - pathsNamed; more > 0 {
			list += "\n- " + locales.New("undo.more").Count(more).Markdown(lang)
		}
		lines = append(lines, list)
	}
	add(locales.New("undo.restored"), report.Restored)
	add(locales.New("undo.removed"), report.Removed)
	add(locales.New("undo.skipped"), report.Skipped)
	add(locales.New("undo.failed"), report.Failed)
	add(locales.New("undo.uncovered"), report.Uncovered)
	if len(report.Uncovered) > 0 {
		lines = append(lines, workspace.Caveat().Markdown(lang))
	}
	return lines
}

func printable(path string) string { return chat.Reveal(strings.ToValidUTF8(path, "\uFFFD")) }
