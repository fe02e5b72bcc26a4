package commands

import (
	"context"
	"errors"
	"strings"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/runtime/present"
	"remora/store"
)

// pathsNamed is how many paths of each sort a report lists.
const pathsNamed = 12

func undo(ctx context.Context, t *inbox.Turn) error { return reverse(ctx, t, false) }
func redo(ctx context.Context, t *inbox.Turn) error { return reverse(ctx, t, true) }

func reverse(ctx context.Context, t *inbox.Turn, redo bool) error {
	nothing, heading, partly := locales.New("undo.nothing"), locales.New("undo.undone"), locales.New("undo.partly_undone")
	label, back := locales.New("undo.redo"), "redo"
	if redo {
		nothing, heading, partly = locales.New("undo.nothing_to_redo"), locales.New("undo.redone"), locales.New("undo.partly_redone")
		label, back = locales.New("button.undo"), store.ActionUndo
	}
	kept, err := t.Workspace.History().Requests(ctx)
	if err != nil {
		return err
	}
	var choice undoChoice
	choose := func(line []string) (string, error) {
		if err := t.View(ctx, func(tx *store.Tx) { choice = chooseRequest(tx, t, kept, line, redo) }); err != nil {
			return "", err
		}
		if !choice.refusal.IsZero() {
			return "", choice.refusal
		}
		return choice.run, nil
	}
	// A request that is still running may hold the files, and the answer should not wait for it.
	var report workspace.Report
	_, err = choose(undoable(kept, redo))
	if !errors.Is(err, errStillWorking) && !errors.Is(err, errAwaitsAnswer) {
		choice = undoChoice{}
		report, err = t.Workspace.History().Reverse(ctx, workspace.Reversal{ID: t.ID, Redo: redo, Choose: choose})
	}
	switch empty := len(reportLines(report, locales.English)) == 0; {
	case !choice.refusal.IsZero():
		decline(t, choice.refusal, choice.earlier)
		return nil
	case err != nil:
		return err
	case empty && choice.unchanged:
		decline(t, locales.New("undo.changed_nothing"), choice.earlier)
		return nil
	case empty:
		return nothing
	case len(report.Restored)+len(report.Removed) == 0:
		t.Send(chat.Outgoing{Text: reportText(locales.New("undo.unchanged"), report, t.Language())})
		return nil
	}
	if len(report.Failed)+len(report.Uncovered)+len(report.Skipped)+len(report.Kept)+len(report.Altered) > 0 {
		heading = partly
	}
	// After a partial undo the button stays, for another try.
	if !redo && !heading.Is(partly) {
		t.Then(func(tx *store.Tx) { present.DropUndo(tx, report.Run) })
	}
	t.Send(chat.Outgoing{Text: reportText(heading, report, t.Language())}, []store.Option{t.Option(label, back, report.Run)})
	// Without this the model would go on believing in the files as it left them.
	note := "[The user reversed a task's file changes. " + reportText(heading, report, locales.English) + "]"
	t.Post(store.Event{Kind: store.EventNote, Request: &store.Request{Parts: []transcript.Part{{Text: note, Context: true}}}})
	return nil
}

// undoable lists the runs that were in line for undo at the last checkpoint.
func undoable(kept map[string]workspace.Request, redo bool) (runs []string) {
	for run, request := range kept {
		if !redo && !request.Undone && len(request.Paths) > 0 {
			runs = append(runs, run)
		}
	}
	return runs
}

// decline says why nothing was undone, and offers an earlier request by the files that it changed.
func decline(t *inbox.Turn, reason locales.Text, earlier *request) {
	text := reason.Markdown(t.Language())
	var rows [][]store.Option
	if earlier != nil && len(earlier.kept.Paths) > 0 {
		text += "\n\n" + pathList(locales.New("undo.earlier"), earlier.kept.Paths, t.Language())
		rows = append(rows, []store.Option{t.Option(locales.New("undo.undo_earlier"), store.ActionUndo, earlier.id)})
	}
	t.Send(chat.Outgoing{Text: text}, rows...)
}

func reportText(heading locales.Text, report workspace.Report, lang string) string {
	return heading.Markdown(lang) + "\n\n" + strings.Join(reportLines(report, lang), "\n\n")
}

func reportLines(report workspace.Report, lang string) (lines []string) {
	add := func(heading locales.Text, paths []string) {
		if len(paths) > 0 {
			lines = append(lines, pathList(heading, paths, lang))
		}
	}
	add(locales.New("undo.stopped"), report.Stopped)
	add(locales.New("undo.restored"), report.Restored)
	add(locales.New("undo.removed"), report.Removed)
	add(locales.New("undo.gone"), report.Gone)
	add(locales.New("undo.unsure"), report.Unsure)
	add(locales.New("undo.skipped"), report.Skipped)
	add(locales.New("undo.failed"), report.Failed)
	add(locales.New("undo.uncovered"), report.Uncovered)
	add(locales.New("undo.kept"), report.Kept)
	add(locales.New("undo.packages"), report.Packages)
	add(locales.New("undo.altered"), report.Altered)
	return lines
}

func pathList(heading locales.Text, paths []string, lang string) string {
	list := heading.Markdown(lang)
	for _, path := range paths[:min(len(paths), pathsNamed)] {
		name := chat.Code(printable(path))
		if strings.HasSuffix("/"+path, "/.git/") {
			name = locales.New("undo.repository").Code("Path", printable(path)).Markdown(lang)
		}
		list += "\n- " + name
	}
	if more := len(paths) - pathsNamed; more > 0 {
		list += "\n- " + locales.New("undo.more").Count(more).Markdown(lang)
	}
	return list
}

func printable(path string) string {
	return chat.Reveal(chat.Clip(strings.ToValidUTF8(path, "\uFFFD"), 300))
}
