package commands

import (
	"slices"
	"time"

	"remora/internal/workspace"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

// request is a run with all that it started, as the records and the checkpoints know it.
type request struct {
	id string
	store.RunSummary
	kept workspace.Request
	// recorded means that checkpoints hold it, and inLine that there is something of it to reverse.
	recorded, inLine, active bool
	// asking means that it waits for a person.
	asking bool
}

// byHand reports whether a person started a run, and not a schedule or a program.
func byHand(terms store.Terms) bool {
	return terms.Origin == store.FromMessage || terms.Origin == store.FromButton
}

// undoChoice is the request that a person means.
type undoChoice struct {
	run string
	// refusal is why it cannot be reversed. Unchanged means that there is nothing of it to undo.
	refusal   locales.Text
	unchanged bool
	// earlier is the person's next request that could be undone in its place.
	earlier *request
}

var errStillWorking, errAwaitsAnswer = locales.New("undo.active"), locales.New("undo.asking")

// chooseRequest returns the button's request, or else the latest. It skips none that the person may have meant.
func chooseRequest(tx *store.Tx, t *inbox.Turn, kept map[string]workspace.Request, line []string, redo bool) undoChoice {
	all := knownRequests(tx, kept, line)
	mine := func(r request) bool { return isOwner(t) || t.From.ID == r.Starter.ID }
	judge := func(r request) undoChoice {
		switch {
		case !mine(r) && r.Starter.Name != "":
			return undoChoice{refusal: locales.New("undo.theirs").With("Name", r.Starter.Name)}
		case !mine(r):
			return undoChoice{refusal: locales.New("undo.not_yours")}
		case r.asking:
			return undoChoice{refusal: errAwaitsAnswer}
		case r.active:
			return undoChoice{refusal: errStillWorking}
		case !r.recorded && !r.inLine:
			return undoChoice{refusal: locales.New("undo.expired")}
		}
		return undoChoice{run: r.id}
	}
	if t.Choice != nil {
		return judge(all[t.Choice.Arg])
	}
	if !redo && queued(tx, t) {
		return undoChoice{refusal: errStillWorking}
	}
	order := inOrder(all, t, line, redo)
	latest := true
	for i, r := range order {
		own := byHand(r.Terms) && r.Starter.ID == t.From.ID
		var choice undoChoice
		switch {
		case r.inLine, r.kept.Running, r.active && (own || byHand(r.Terms) && r.Conversation == t.Conversation), r.Changed && !r.recorded:
			choice = judge(r)
		case latest && own && !r.kept.Undone:
			choice = undoChoice{run: r.id, unchanged: true}
		default:
			latest = latest && !r.kept.Undone
			continue
		}
		next := slices.IndexFunc(order[i+1:], func(r request) bool { return r.inLine && !r.active && mine(r) })
		if next >= 0 && !redo && (!r.active || !own) {
			choice.earlier = &order[i+1+next]
		}
		return choice
	}
	return undoChoice{}
}

// queued reports whether a request of the person's has yet to begin.
func queued(tx *store.Tx, t *inbox.Turn) bool {
	return slices.ContainsFunc(store.Events.After(tx, t.Conversation, 0, 0), func(e store.Entry[store.Event]) bool {
		return e.Value.Kind == store.EventRequest && e.Value.From.ID == t.From.ID && byHand(e.Value.Request.Terms)
	})
}

// asks reports whether a run waits at a card.
func asks(run *store.Run) bool {
	return !run.Held.IsZero() || slices.ContainsFunc(run.Calls, func(c store.Call) bool {
		return c.State == store.CallAsking || c.State == store.CallWaiting && c.Wait != nil && len(c.Wait.Cards) > 0
	})
}

func knownRequests(tx *store.Tx, kept map[string]workspace.Request, line []string) map[string]request {
	all := map[string]request{}
	edit := func(id string, change func(*request)) {
		r := all[id]
		r.id = id
		change(&r)
		all[id] = r
	}
	for _, row := range store.Runs.All(tx) {
		if row.Value.Terms.Parent == nil {
			edit(row.Key, func(r *request) { r.RunSummary = row.Value })
		}
	}
	for _, row := range store.Conversations.All(tx) {
		if run := row.Value.Run; run != nil {
			edit(run.Root(), func(r *request) {
				r.asking = r.asking || asks(run)
				r.active = true
				if r.Started.IsZero() || run.ID == run.Root() {
					r.RunSummary = store.RunSummary{Conversation: row.Key, Starter: run.Starter, Started: run.Started, Terms: run.Terms}
				}
			})
		}
	}
	for id, k := range kept {
		edit(id, func(r *request) { r.kept, r.recorded = k, true })
	}
	for _, id := range line {
		edit(id, func(r *request) { r.inLine = true })
	}
	return all
}

// inOrder lists the requests that a command may mean, the likeliest first. In a thread, those are the thread's.
func inOrder(all map[string]request, t *inbox.Turn, line []string, redo bool) (order []request) {
	for _, id := range line {
		order = append(order, all[id])
	}
	for _, r := range all {
		if !r.inLine && !redo {
			order = append(order, r)
		}
	}
	order = slices.DeleteFunc(order, func(r request) bool { return t.At.Thread != "" && r.Conversation != t.Conversation })
	if redo {
		return order
	}
	ahead := time.Now().Add(time.Hour)
	when := func(r request) time.Time {
		if r.active && r.Ended.IsZero() && r.Conversation == t.Conversation {
			return ahead
		}
		return slices.MaxFunc([]time.Time{r.Started, r.Ended, r.kept.At}, time.Time.Compare)
	}
	slices.SortStableFunc(order, func(a, b request) int { return when(b).Compare(when(a)) })
	return order
}
