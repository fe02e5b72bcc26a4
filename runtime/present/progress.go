package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

const (
	// Work that is done within this time needs no progress message.
	progressDelay = time.Second
	// progressLines is how many calls the progress message names at once.
	progressLines = 4
	lineBreak     = "\\\n"
)

// ActionDetails is the button that lists a run's calls. Its Arg is the run, and the activity entry before its first.
const ActionDetails = "details"

func panelName(run string) string   { return "steps-" + run }
func closingName(run string) string { return "closing-" + run }

// showsProgress is false for a schedule's run, which nobody waits for.
func (p *Presenter) showsProgress(run *store.Run) bool {
	return run.Speaks() && run.Terms.Origin != store.FromSchedule && p.settings.Steps != store.StepsOff
}

func (RunContinues) show(p *Presenter) {
	run := p.conv.Run
	msg, delay := chat.Outgoing{Text: p.progressText(run)}, progressDelay
	if p.settings.Steps == store.StepsFull {
		msg, delay = chat.Outgoing{Text: p.stepsText(run), Steps: slices.Clone(run.Card)}, 0
	}
	if msg.Text == "" || !p.showsProgress(run) {
		p.hide(run.ID, "progress.waiting")
		return
	}
	msg.State = chat.StepRunning
	if run.HasCardOpen() {
		msg.State = chat.StepWaiting
	}
	run.StopMenu = cmp.Or(run.StopMenu, chat.NewToken())
	p.showWithStop(delay, run, msg)
}

func (p *Presenter) showWithStop(delay time.Duration, run *store.Run, msg chat.Outgoing) {
	msg.ReplyTo = run.Ref
	msg.Buttons = p.tx.Offer(run.StopMenu, p.lastingMenu(run), []store.Option{p.button("button.stop", store.ActionStop, run.ID, chat.Danger)})
	p.tx.ShowAfter(delay, p.conv.At, panelName(run.ID), msg)
}

func (p *Presenter) lastingMenu(run *store.Run) store.Menu {
	menu := p.menu(run)
	menu.Expires = run.Started.Add(7 * store.MenuLife)
	return menu
}

// hide takes a run's progress message away. It gets the sentence instead if the platform will not let it go.
func (p *Presenter) hide(run, sentence string) {
	if _, exists := store.Panels.Get(p.tx, panelName(run)); exists {
		p.tx.Hide(panelName(run), chat.Outgoing{Text: p.markdown(locales.New(sentence)), State: chat.StepDone})
	}
}

// progressText says what is being done. It is empty while another message says what the run waits for.
func (p *Presenter) progressText(run *store.Run) string {
	var lines []string
	waits := !run.Held.IsZero() || run.Outage != nil && run.Outage.Told
	for _, call := range run.Calls {
		step := p.findStep(call.Key)
		switch {
		case step == nil, call.State == store.CallDone:
		case call.Wait != nil && (len(call.Wait.Cards) > 0 || call.Wait.Yields && step.Result == ""):
			waits = true
		case step.State == chat.StepWaiting && call.Wait != nil:
			lines = append(lines, p.markdown(locales.New("progress.waiting")))
		case step.Label != "":
			lines = append(lines, strings.TrimSpace(p.markdown(locales.New("progress.line").With("Doing", step.Label).With("Status", step.Result))))
		}
	}
	if lines = slices.Compact(lines); len(lines) > 0 {
		return strings.Join(lines[:min(len(lines), progressLines)], lineBreak)
	}
	if waits || len(run.Card) == 0 || run.Told && len(run.Calls) == 0 {
		return ""
	}
	return p.markdown(locales.New("progress.thinking"))
}

// The message of a request in line becomes that of its run.
func (e InLine) show(p *Presenter) {
	if p.settings.Steps == store.StepsOff {
		return
	}
	for i, event := range e.Events {
		request := event.Request
		if request.RunID == "" || request.Terms.Origin != store.FromButton && (event.Acknowledged || request.Terms.Origin != store.FromMessage) {
			continue
		}
		run := &store.Run{ID: request.RunID, StopMenu: request.RunID, Starter: event.From, Started: event.Received, Ref: request.Ref}
		text := p.markdown(locales.New("progress.in_line").With("Place", locales.Number(p.settings.Language, i+1)))
		if panel, _ := store.Panels.Get(p.tx, panelName(run.ID)); panel.Message.Text != text {
			p.showWithStop(progressDelay, run, chat.Outgoing{Text: text, State: chat.StepRunning})
		}
	}
}

func (e LeftLine) show(p *Presenter) { p.hide(e.RunID, "progress.ended") }

// closeProgress ends the progress message. Undo and Details go under the run's last message, or on a line of their own.
func (p *Presenter) closeProgress(failed bool) {
	run := p.conv.Run
	if !run.Speaks() {
		return
	}
	status, state := "progress.done", chat.StepDone
	if failed {
		status, state = "progress.ended", chat.StepFailed
	}
	if run.StopMenu != "" {
		store.Menus.Delete(p.tx, run.StopMenu)
	}
	if p.settings.Steps == store.StepsFull && p.showsProgress(run) && len(run.Card) > 0 {
		msg := chat.Outgoing{Text: p.stepsText(run), Steps: slices.Clone(run.Card), State: state, ReplyTo: run.Ref, Buttons: p.closingButtons(true)}
		p.tx.Show(p.conv.At, panelName(run.ID), msg)
		return
	}
	p.hide(run.ID, status)
	if p.settings.Steps == store.StepsOff || !run.Worked && run.Told {
		return
	}
	if p.last == 0 && !run.Changed {
		return
	} else if p.last == 0 {
		p.send(chat.Outgoing{Text: p.markdown(locales.New(status))})
	}
	if buttons := p.closingButtons(run.Worked && !run.Direct && p.showsProgress(run)); buttons != nil {
		queue := p.conv.At.String()
		item, _ := store.Outbox.Get(p.tx, queue, p.last)
		item.Message.Buttons = append(item.Message.Buttons, buttons...)
		if len(item.Message.Files) > 1 && item.Message.Text == "" {
			// An album's buttons come in a message of their own, which needs words.
			item.Message.Text = p.markdown(locales.New(status))
		}
		if msg := item.Message; run.Changed {
			// A file's own buttons would edit what an undo has removed.
			if len(msg.Files) > 0 {
				msg.Buttons = buttons
			}
			item.Mark, run.Closing = closingName(run.ID), &chat.Outgoing{Text: msg.Text, Draft: msg.Draft, Buttons: msg.Buttons}
		}
		store.Outbox.Put(p.tx, queue, p.last, item)
	}
}

func (p *Presenter) closingButtons(details bool) [][]chat.Button {
	run := p.conv.Run
	var row []store.Option
	if run.Changed {
		row = append(row, p.button("button.undo", store.ActionUndo, run.ID, ""))
	}
	if details {
		row = append(row, p.button("button.details", ActionDetails, fmt.Sprint(run.ID, " ", run.Logged), ""))
	}
	if len(row) == 0 {
		return nil
	}
	return p.tx.Offer(chat.NewToken(), p.lastingMenu(run), row)
}

// DropUndo takes the Undo button off the step card or the answer of a run that has been undone.
func DropUndo(tx *store.Tx, run string) {
	without := func(msg chat.Outgoing) chat.Outgoing {
		var rows [][]chat.Button
		for _, row := range msg.Buttons {
			row = slices.DeleteFunc(row, func(b chat.Button) bool {
				_, id, i, _ := store.ParseButton(b.ID)
				menu, _ := store.Menus.Get(tx, id)
				return i < len(menu.Choices) && menu.Choices[i].Action == store.ActionUndo
			})
			if len(row) > 0 {
				rows = append(rows, row)
			}
		}
		msg.Buttons = rows
		return msg
	}
	if panel, _ := store.Panels.Get(tx, panelName(run)); panel.Message.Steps != nil {
		tx.Show(panel.To, panelName(run), without(panel.Message))
	}
	summary, _ := store.Runs.Get(tx, run)
	if post, posted := store.Posts.Get(tx, summary.At.String()+"/"+closingName(run)); posted && summary.Closing != nil {
		msg := without(*summary.Closing)
		msg.Edit, msg.ButtonsOnly = post.Ref, true
		tx.Send(summary.At, msg)
		summary.Closing = nil
		store.Runs.Put(tx, run, summary)
	}
}
