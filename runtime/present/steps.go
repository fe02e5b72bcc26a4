package present

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/store"
)

// cardSteps is how many calls a step card lists, so that it fits a phone's screen.
const cardSteps = 8

// NoRoom is the status of a call that waits for room on the disk.
var NoRoom = locales.New("run.no_room")

func (e CallRunning) show(p *Presenter) { p.setStep(e.Call, chat.StepRunning, p.plain(e.Status), 0) }

func (e CallProgressed) show(p *Presenter) {
	if step := p.findStep(e.Key); step != nil {
		step.Result = chat.Clip(p.mask(p.tx.Chat(), p.plain(e.Line)), 120)
	}
}

func (e ChildProgressed) show(p *Presenter) {
	state := chat.StepRunning
	if !e.Call.Wait.ChildAsked.IsZero() {
		state = chat.StepWaiting
	}
	p.setStep(e.Call, state, e.Line, 0)
}

func (e CallEnded) show(p *Presenter) {
	// A button's call that made no file answers in a message, which the card need not repeat.
	if run := p.conv.Run; e.State == chat.StepDenied || run.Direct && len(run.Products) == 0 && run.Speaks() {
		e.Result = ""
	}
	p.setStep(e.Call, e.State, e.Result, e.Took)
}

func (RunContinues) show(p *Presenter) { p.drawSteps(p.conv.Run, true) }

// The card of a queued edit becomes that of its run.
func (e EditQueued) show(p *Presenter) {
	run := &store.Run{ID: e.Event.Request.RunID, Starter: e.Event.From, Started: e.Event.Received}
	state, status := chat.StepRunning, "run.in_line"
	if e.Dropped {
		state, status = chat.StepDenied, "run.stopped"
	}
	for _, call := range e.Event.Request.Calls {
		run.Card = append(run.Card, chat.Step{ID: run.ID, Tool: call.Name, Args: p.args(call), State: state, Result: p.plain(locales.New(status))})
	}
	p.drawSteps(run, !e.Dropped)
}

func (p *Presenter) args(call transcript.Call) string {
	return chat.Summarize(p.mask(p.tx.Chat(), call.Args))
}

func (p *Presenter) findStep(key string) *chat.Step {
	card := p.conv.Run.Card
	if i := slices.IndexFunc(card, func(s chat.Step) bool { return s.ID == key }); i >= 0 {
		return &card[i]
	}
	return nil
}

// setStep puts a call on the run's step card, with the first line of a result. The card is drawn once, as the transaction closes.
func (p *Presenter) setStep(call *store.Call, state chat.StepState, result string, took time.Duration) {
	line, _, _ := strings.Cut(strings.TrimSpace(result), "\n")
	step := chat.Step{ID: call.Key, Tool: chat.Clip(call.Name, 40), Args: p.args(call.Call), State: state, Result: chat.Clip(line, 80), Took: took}
	if shown := p.findStep(call.Key); shown != nil {
		*shown = step
		return
	}
	run := p.conv.Run
	run.Card = append(run.Card, step)
	if len(run.Card) > cardSteps {
		run.Card = run.Card[1:]
		run.Folded++
	}
}

// drawSteps shows a run's step card, with Stop while it is active and Undo after.
func (p *Presenter) drawSteps(run *store.Run, active bool) {
	if len(run.Card) == 0 || !run.Speaks() {
		return
	}
	msg := chat.Outgoing{Text: p.stepsText(run), Steps: slices.Clone(run.Card)}
	menu := p.menu(run)
	menu.Expires = run.Started.Add(7 * store.MenuLife)
	if active {
		run.StopMenu = cmp.Or(run.StopMenu, chat.NewToken())
		msg.Buttons = p.tx.Offer(run.StopMenu, menu, []store.Option{p.button("button.stop", store.ActionStop, run.ID, chat.Danger)})
	} else {
		store.Menus.Delete(p.tx, run.StopMenu)
		if run.Changed {
			msg.Buttons = p.tx.Offer(chat.NewToken(), menu, []store.Option{p.button("button.undo", "undo", run.ID, "")})
		}
	}
	p.tx.Show(p.conv.At, "steps-"+run.ID, msg)
}

func (p *Presenter) stepsText(run *store.Run) string {
	var lines []string
	if run.Folded > 0 {
		lines = append(lines, p.markdown(locales.New("card.folded").Count(run.Folded)))
	}
	for _, step := range run.Card {
		line := step.Markdown()
		if step.Took > 0 {
			line += " · " + p.markdown(locales.New("card.seconds").With("Seconds", fmt.Sprintf("%.1f", max(step.Took.Seconds(), 0.1))))
		}
		lines = append(lines, line)
		if step.Result != "" {
			lines = append(lines, "↳ "+chat.Escape(step.Result))
		}
	}
	return strings.Join(lines, "\\\n")
}
