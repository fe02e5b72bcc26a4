package inbox

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// shortOutage is over before a notice would be of use.
const shortOutage = 5 * time.Second

// beginFetch parks an arrival until its files have been fetched.
func beginFetch(tx *store.Tx, conv chat.ConversationID, seq uint64, wanted []chat.Attachment) {
	arrival, there := store.Arrivals.Get(tx, conv, seq)
	if !there {
		return
	}
	// An album's last file may come after the others are here.
	arrival.Fetch = cmp.Or(arrival.Fetch, &store.Fetch{Since: time.Now()})
	arrival.Fetch.Wanted, arrival.Held, arrival.Attempts = wanted, true, 0
	store.Arrivals.Put(tx, conv, seq, arrival)
	tx.Wake(store.KindFetch, store.FetchKey(conv, seq), time.Now())
}

// fetch is the handler of store.KindFetch. It downloads one file and saves how that went,
// so that neither a retry nor a kill fetches a file twice.
func (w worker) fetch(ctx context.Context, work store.Work, nudge <-chan struct{}) (next time.Time, err error) {
	conv, seq := store.ParseFetchKey(work.Key)
	load := func(tx *store.Tx) store.Arrival {
		arrival, _ := store.Arrivals.Get(tx, conv, seq)
		return arrival
	}
	var arrival store.Arrival
	if err := w.records.Read(ctx, work.Chat, func(tx *store.Tx) { arrival = load(tx) }); err != nil {
		return next, err
	}
	adapter := w.adapters[arrival.Message.At.Platform]
	var try *download
	if wantsFiles(arrival) && adapter != nil && !arrival.Fetch.Wait.Pending() {
		ws := w.workspaces.Open(work.Chat).ForGuest(arrival.Message.From.Role == chat.Guest)
		try = &download{adapter: adapter, ws: ws, file: arrival.Fetch.Wanted[0], patience: firstStall}
		if arrival.Fetch.Wait.Failures >= impatientTries {
			try.patience = laterStall
		}
		withdrawn := func(tx *store.Tx) bool { return !wantsFiles(load(tx)) }
		if w.unlessWithdrawn(ctx, work.Chat, withdrawn, nudge, try.run) != nil && ctx.Err() != nil {
			return next, ctx.Err()
		}
	}
	err = w.writeOutcome(ctx, work.Chat, func(tx *store.Tx) {
		arrival := load(tx)
		if wantsFiles(arrival) && try != nil && arrival.Fetch.Wanted[0].Ref == try.file.Ref {
			w.note(tx, work.Key, arrival, try)
			arrival = load(tx)
		}
		next = time.Now()
		switch {
		case !wantsFiles(arrival):
			next = time.Time{}
			endFetchNotice(tx, work.Key, arrival.Fetch)
			tx.Wake(store.KindIntake, string(conv), time.Now())
		case w.adapters[arrival.Message.At.Platform] == nil:
			next = next.Add(chat.AbsentRetry)
		case arrival.Fetch.Wait.Pending():
			next = arrival.Fetch.Wait.Until
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}

func wantsFiles(arrival store.Arrival) bool {
	return arrival.Fetch != nil && len(arrival.Fetch.Wanted) > 0
}

// note saves in an arrival how one try went.
func (w worker) note(tx *store.Tx, key string, arrival store.Arrival, try *download) {
	conv, seq := store.ParseFetchKey(key)
	fetch := arrival.Fetch
	end := func(file chat.Attachment, got store.Fetched) {
		if fetch.Got == nil {
			fetch.Got = map[string]store.Fetched{}
		}
		fetch.Got[file.Ref] = got
		fetch.Wanted = slices.DeleteFunc(fetch.Wanted, func(other chat.Attachment) bool { return other.Ref == file.Ref })
	}
	fail := func(file chat.Attachment, reason locales.Text) {
		problem := locales.New("inbox.download_failed").Code("Name", file.Name).Nest("Reason", reason)
		tx.Send(arrival.Message.At, sentence(tx, problem))
		end(file, store.Fetched{Problem: problem.Error()})
	}
	switch {
	case try.failure == nil, errors.Is(try.failure, chat.ErrTooBig):
		end(try.file, store.Fetched{Path: try.saved, TooBig: try.failure != nil})
	case try.final:
		fail(try.file, locales.Explain(try.failure))
	case fetch.Wait.Fail(try.moved, chat.SendErrorOf(try.failure).RetryAfter):
		w.log.Warn("a download failed and will be tried again", "chat", tx.Chat(), "error", try.failure)
		// The album's other files get their turn, in case the trouble is with this one.
		fetch.Wanted = append(fetch.Wanted[1:], try.file)
		lasting := time.Since(fetch.Since) > shortOutage || time.Until(fetch.Wait.Until) > shortOutage
		// A full disk is told at once, since the person may be the one who can free it.
		if try.noRoom && !fetch.NoRoom || lasting && fetch.Wait.Tell() {
			fetch.Wait.Told = true
			text := locales.New("transit.waiting")
			if try.noRoom {
				text = locales.New("transit.no_room").Nest("Reason", locales.Explain(try.failure))
			}
			showNotice(tx, fetchNotice(key), key, arrival.Message, text.Code("Name", try.file.Name))
		}
		fetch.NoRoom = try.noRoom
		tx.Wake(store.KindIntake, string(conv), time.Now())
	default:
		w.log.Error("a download was given up", "chat", tx.Chat(), "error", try.failure)
		reason := locales.New("transit.gave_up")
		if try.noRoom {
			reason = locales.Explain(try.failure)
		}
		for len(fetch.Wanted) > 0 {
			fail(fetch.Wanted[0], reason)
		}
	}
	store.Arrivals.Put(tx, conv, seq, arrival)
}

// endFetchNotice says how the download ended. With no fetch the arrival has been withdrawn, which ends its other notice too.
func endFetchNotice(tx *store.Tx, key string, fetch *store.Fetch) {
	status := "transit.ended"
	if fetch == nil {
		endNotice(tx, retryNotice(key), "outage.ended")
	} else if !slices.ContainsFunc(slices.Collect(maps.Values(fetch.Got)), func(got store.Fetched) bool { return got.Path == "" }) {
		status = "transit.arrived"
	}
	endNotice(tx, fetchNotice(key), status)
}

// A message that has to wait, for its files or for an outage to end, gets a notice with a Stop button.
// The notice is a panel, which makes no sound. It is named after its arrival's store.FetchKey.

func fetchNotice(key string) string { return "fetch-" + key }
func retryNotice(key string) string { return "retry-" + key }

func showNotice(tx *store.Tx, name, key string, msg chat.Incoming, text locales.Text) {
	conv, _ := store.ParseFetchKey(key)
	stop := store.Option{Label: locales.New("button.stop").Plain(language(tx)), Style: chat.Danger, Choice: store.Choice{Action: store.ActionStopFetch, Arg: key}}
	notice := sentence(tx, text)
	notice.Buttons = tx.Offer(chat.NewToken(), store.Menu{Conversation: conv, At: msg.At, User: msg.From.ID, Once: true}, []store.Option{stop})
	tx.Show(msg.At, name, notice)
}

// endNotice takes the button off a notice, if there is one, and says how the wait ended.
func endNotice(tx *store.Tx, name, status string) {
	if panel, _ := store.Panels.Get(tx, name); panel.Message.Buttons != nil {
		tx.Show(panel.To, name, sentence(tx, locales.New(status)))
	}
}

// stopWaiting handles the button. The message is dropped, and those that waited behind it go on.
func stopWaiting(_ context.Context, t *Turn) error {
	conv, seq := store.ParseFetchKey(t.Choice.Arg)
	t.Then(func(tx *store.Tx) {
		queue := store.Arrivals.After(tx, conv, seq-1, 0)
		if len(queue) == 0 || queue[0].Seq != seq {
			return
		}
		group, _ := firstGroup(queue)
		for _, entry := range group {
			tx.Withdraw(conv, entry)
		}
	})
	return nil
}
