package agent

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
	"remora/internal/metrics"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/background"
	"remora/runtime/billing"
	"remora/store"
)

// begin takes the first event that waited its turn, and reports whether there was one.
func (t *turn) begin(tx *store.Tx) bool {
	queue := store.Events.After(tx, t.name, 0, 1)
	if len(queue) > 0 {
		t.take(tx, queue[0])
	}
	return len(queue) > 0
}

// take records a queued event and, unless it is a note, starts its run.
func (t *turn) take(tx *store.Tx, entry store.Entry[store.Event]) {
	event, request := entry.Value, entry.Value.Request
	store.Events.Delete(tx, t.name, entry.Seq)
	t.conv.At = event.At
	mayAsk := !t.shouldBuildFirst(tx, request)
	t.conv.Profile = t.Gate.Resolve(t.settings, t.conv.Profile)
	t.record(tx, event)
	if event.Kind == store.EventNote {
		return
	}
	t.conv.Run = &store.Run{
		ID: cmp.Or(request.RunID, chat.NewToken()), Starter: event.From, Started: time.Now(), Terms: request.Terms,
		Request: chat.Clip(requestText(request), 2000), Direct: len(request.Calls) > 0,
		MayAsk: mayAsk, Grants: request.Grants,
	}
	if t.conv.Run.Direct {
		t.openCalls(tx, transcript.Message{Role: transcript.Assistant, Calls: request.Calls})
	}
}

// requestText is the person's words or, with none, what the request has instead.
func requestText(request *store.Request) string {
	if text := (transcript.Message{Parts: request.Parts}).Text(); text != "" || len(request.Parts) == 0 {
		return text
	}
	return request.Parts[0].Text
}

// openCalls adds an assistant's message to the history and its calls to the run.
func (t *turn) openCalls(tx *store.Tx, msg transcript.Message) {
	for i := range msg.Calls {
		key := chat.NewToken()
		msg.Calls[i].ID = cmp.Or(msg.Calls[i].ID, "call_"+key)
		t.conv.Run.Calls = append(t.conv.Run.Calls, store.Call{Call: msg.Calls[i], Key: key})
	}
	store.History.Append(tx, t.name, msg)
}

// closeCalls moves the finished calls' results to the history.
func (t *turn) closeCalls(tx *store.Tx) {
	run := t.conv.Run
	if len(run.Calls) == 0 {
		return
	}
	msg := transcript.Message{Role: transcript.Tool}
	for _, call := range run.Calls {
		msg.Results = append(msg.Results, transcript.Result{CallID: call.ID, Name: call.Name, Text: call.Result, Failed: call.Failed})
	}
	store.History.Append(tx, t.name, msg)
	run.Calls = nil
}

// proceed decides what follows a round of calls.
func (t *turn) proceed(tx *store.Tx, looping bool) {
	run := t.conv.Run
	switch limit := cmp.Or(run.Terms.MaxSteps, t.MaxSteps); {
	case run.Direct:
		var texts []string
		results := store.History.Newest(tx, t.name, 1)[0].Value.Results
		for _, result := range results {
			texts = append(texts, result.Text)
		}
		t.end(tx, strings.Join(texts, "\n"), slices.ContainsFunc(results, func(r transcript.Result) bool { return r.Failed }))
	case looping:
		t.fail(tx, locales.New("run.looping"), "", "")
	case run.Steps >= limit && !speaks(run):
		t.fail(tx, locales.New("run.out_of_steps").With("Limit", strconv.Itoa(limit)), "", "")
	case run.Steps >= limit:
		t.fail(tx, locales.New("run.step_limit").Count(limit), "button.continue", "")
	default:
		t.steer(tx)
	}
}

func (t *turn) stop(tx *store.Tx) {
	t.Background.Cancel(tx, t.conv.Run.ID)
	t.abandonCalls(tx, "card.stopped")
	if outage := t.conv.Run.Outage; outage != nil {
		t.draft = outage.Draft
	}
	t.fail(tx, t.stoppedNotice(tx), "", t.draft)
}

// abandonCalls gives a result to each call that has none, so that the transcript stays valid.
func (t *turn) abandonCalls(tx *store.Tx, cardStatus string) {
	run := t.conv.Run
	for i := range run.Calls {
		call := &run.Calls[i]
		if parked(*call) {
			t.closeCards(tx, call.Wait, locales.New(cardStatus))
			for _, child := range call.Wait.Child {
				tx.Post(child, store.Event{Kind: store.EventStop, From: run.Starter})
			}
		}
		if unfinished(*call) {
			t.finishCall(tx, call, chat.StepDenied, "Interrupted: the run was stopped before this call finished.")
		}
	}
	t.closeCalls(tx)
}

// fail ends the run with a notice. A button, if labelled, asks the model to go on.
func (t *turn) fail(tx *store.Tx, notice locales.Text, button, draft string) {
	t.sendProducts(tx)
	if speaks(t.conv.Run) {
		var rows [][]store.Option
		if button != "" {
			rows = append(rows, []store.Option{t.option(button, store.ActionSay, "Continue.", chat.Positive)})
		}
		t.send(tx, chat.Outgoing{Text: notice.Markdown(t.settings.Language), Draft: draft}, rows...)
	}
	t.end(tx, t.reason(notice), true)
}

// end closes the run and tells whoever waits for it.
func (t *turn) end(tx *store.Tx, report string, failed bool) {
	run := t.conv.Run
	t.sendProducts(tx)
	t.endOutage(tx, "outage.ended")
	t.conv.NoRoom.Until = time.Time{}
	t.drawCard(tx, run, false)
	if len(run.Card) > 0 || run.Terms.Origin != store.FromMessage {
		var files []string
		for _, product := range run.Products {
			files = append(files, product.Source)
		}
		store.Runs.Put(tx, run.ID, store.RunSummary{
			Conversation: t.name, Starter: run.Starter, Started: run.Started, Ended: time.Now(),
			Stopped: run.Stopping, Denied: len(run.Card) > 0 && run.Card[len(run.Card)-1].State == chat.StepDenied, Files: files,
			Terms: run.Terms, Usage: run.Usage, Report: report, Failed: failed, Changed: run.Changed,
		})
	}
	if parent := run.Terms.Parent; parent != nil && parent.Wait != "" {
		tx.Post(parent.Conversation, store.Event{
			Kind: store.EventAnswer, Wait: parent.Wait, Answer: report, Failed: failed,
			Changed: run.Changed, Usage: run.Usage, Outside: t.conv.Outside,
		})
	}
	t.wakeWorkflow(tx, true)
	if run.Terms.Parent == nil && !slices.ContainsFunc(t.Background.Underway(tx), func(w background.Work) bool { return w.Account == run.ID }) {
		billing.Close(tx, run)
	}
	metrics.Turn(failed)
	t.conv.Run, t.draft, t.reported = nil, "", ""
	t.leaveSuspects()
	t.resumePassed(tx)
}
