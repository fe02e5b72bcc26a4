package inbox

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/locales"
	"remora/store"
)

// A blip is over before a notice would be of use.
const blip = 5 * time.Second

// beginFetch parks an arrival until Fetch has brought its files.
func beginFetch(tx *store.Tx, conv chat.ConversationID, seq uint64, wanted []chat.Attachment) {
	arrival, there := store.Arrivals.Get(tx, conv, seq)
	if !there {
		return
	}
	// An album's last file may come after the others are here.
	if arrival.Fetch == nil {
		arrival.Fetch = &store.Fetch{Since: time.Now()}
	}
	arrival.Fetch.Wanted, arrival.Held, arrival.Attempts = wanted, true, 0
	store.Arrivals.Put(tx, conv, seq, arrival)
	tx.Wake(store.KindFetch, store.FetchKey(conv, seq), time.Now())
}

// fetching is the work of one store.KindFetch.
type fetching struct {
	*Intake
	store.Work
	conv chat.ConversationID
	seq  uint64
}

// Fetch is the handler of store.KindFetch. It downloads one file and saves how that went,
// so that neither a retry nor a kill fetches a file twice.
func (in *Intake) Fetch(ctx context.Context, work store.Work, nudge <-chan struct{}) (next time.Time, err error) {
	f := fetching{Intake: in, Work: work}
	f.conv, f.seq = store.ParseFetchKey(work.Key)
	var arrival store.Arrival
	var wanting bool
	err = in.Store.View(ctx, work.Chat, func(tx *store.Tx) error {
		arrival, wanting = f.read(tx)
		return nil
	})
	if err != nil {
		return next, err
	}
	adapter := in.Adapters[arrival.Message.At.Platform]
	var try *download
	var saved string
	var failure error
	if wanting && adapter != nil && !arrival.Fetch.Wait.Pending() {
		ws := in.Workspaces.Open(work.Chat).ForGuest(arrival.Message.From.Role == chat.Guest)
		try = &download{adapter: adapter, ws: ws, file: arrival.Fetch.Wanted[0], failures: arrival.Fetch.Wait.Failures}
		failure = in.unlessGone(ctx, work.Chat, f.gone, nudge, func(ctx context.Context) (err error) {
			saved, err = try.run(ctx)
			return err
		})
		if failure != nil && ctx.Err() != nil {
			return next, ctx.Err()
		}
	}
	came := judge(try, saved, failure)
	err = in.save(ctx, work.Chat, func(tx *store.Tx) {
		arrival, wanting := f.read(tx)
		if wanting && try != nil && arrival.Fetch.Wanted[0].Ref == try.file.Ref {
			f.note(tx, arrival, came)
			arrival, wanting = f.read(tx)
		}
		next = time.Now()
		switch {
		case !wanting:
			next = time.Time{}
			f.closeNotice(tx, arrival)
			tx.Wake(store.KindIntake, string(f.conv), time.Now())
		case in.Adapters[arrival.Message.At.Platform] == nil:
			next = next.Add(chat.AbsentRetry)
		case arrival.Fetch.Wait.Pending():
			next = arrival.Fetch.Wait.Until
		}
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}

// read returns the arrival, and whether it has files still to come.
func (f fetching) read(tx *store.Tx) (arrival store.Arrival, wanting bool) {
	arrival, _ = store.Arrivals.Get(tx, f.conv, f.seq)
	return arrival, arrival.Fetch != nil && len(arrival.Fetch.Wanted) > 0
}

func (f fetching) gone(tx *store.Tx) bool {
	_, wanting := f.read(tx)
	return !wanting
}

// result is what came of a download.
type result struct {
	*download
	saved   string
	failure error
	// passing means that a later try may succeed, and noRoom that this is up to the disk.
	passing, noRoom bool
}

func judge(try *download, saved string, failure error) result {
	came := result{download: try, saved: saved, failure: failure}
	if failure == nil || errors.Is(failure, chat.ErrTooBig) {
		return came
	}
	// A failure that is known to last comes as a sentence. So does a full disk, which others may free.
	_, known := errors.AsType[locales.Text](failure)
	came.noRoom = known && try.ws.Spare() <= try.file.Size && try.file.Size <= try.adapter.Limits().Download
	came.passing = !known || came.noRoom
	return came
}

// note saves a result in its arrival.
func (f fetching) note(tx *store.Tx, arrival store.Arrival, came result) {
	fetch := arrival.Fetch
	end := func(file chat.Attachment, got store.Fetched) {
		if fetch.Got == nil {
			fetch.Got = map[string]store.Fetched{}
		}
		fetch.Got[file.Ref] = got
		fetch.Wanted = slices.DeleteFunc(fetch.Wanted, func(other chat.Attachment) bool { return other.Ref == file.Ref })
	}
	fail := func(file chat.Attachment, reason locales.Text) {
		problem := locales.New("intake.download_failed").Code("Name", file.Name).Nest("Reason", reason)
		tx.Send(arrival.Message.At, chat.Outgoing{Text: problem.Markdown(store.Settings.Get(tx).Language)})
		end(file, store.Fetched{Problem: problem.Error()})
	}
	switch {
	case came.failure == nil, errors.Is(came.failure, chat.ErrTooBig):
		end(came.file, store.Fetched{Path: came.saved, TooBig: came.failure != nil})
	case !came.passing:
		fail(came.file, locales.Explain(came.failure))
	case fetch.Wait.Fail(came.moved, chat.VerdictOf(came.failure).RetryAfter):
		f.Log.Warn("a download failed and will be tried again", "chat", f.Chat, "error", came.failure)
		// The album's other files get their turn, in case the trouble is with this one.
		fetch.Wanted = append(fetch.Wanted[1:], came.file)
		lasting := time.Since(fetch.Since) > blip || time.Until(fetch.Wait.Until) > blip
		// A full disk is told at once, since the person may be the one who can free it.
		if came.noRoom && !fetch.NoRoom || lasting && fetch.Wait.Tell() {
			fetch.Wait.Told = true
			f.showNotice(tx, arrival, came)
		}
		fetch.NoRoom = came.noRoom
		tx.Wake(store.KindIntake, string(f.conv), time.Now())
	default:
		f.Log.Error("a download was given up", "chat", f.Chat, "error", came.failure)
		reason := locales.New("transit.gave_up")
		if came.noRoom {
			reason = locales.Explain(came.failure)
		}
		for len(fetch.Wanted) > 0 {
			fail(fetch.Wanted[0], reason)
		}
	}
	store.Arrivals.Put(tx, f.conv, f.seq, arrival)
}

func (f fetching) noticeName() string { return "fetch-" + f.Key }

func (f fetching) showNotice(tx *store.Tx, arrival store.Arrival, came result) {
	notice := locales.New("transit.waiting")
	if came.noRoom {
		notice = locales.New("transit.no_room").Nest("Reason", locales.Explain(came.failure))
	}
	showWait(tx, f.noticeName(), f.Key, arrival.Message, notice.Code("Name", came.file.Name))
}

// closeNotice says how the download ended and, if the arrival has been withdrawn, that nothing else waits.
func (f fetching) closeNotice(tx *store.Tx, arrival store.Arrival) {
	status := "transit.ended"
	if arrival.Fetch == nil {
		endWait(tx, retryNotice(f.Key), "outage.ended")
	} else if !slices.ContainsFunc(slices.Collect(maps.Values(arrival.Fetch.Got)), func(got store.Fetched) bool { return got.Path == "" }) {
		status = "transit.arrived"
	}
	endWait(tx, f.noticeName(), status)
}

// showWait shows a notice whose Stop drops the arrival with a store.FetchKey. It is a panel, which makes no sound.
func showWait(tx *store.Tx, name, key string, msg chat.Incoming, notice locales.Text) {
	conv, _ := store.ParseFetchKey(key)
	language := store.Settings.Get(tx).Language
	stop := store.Option{Label: locales.New("button.stop").Plain(language), Style: chat.Danger, Choice: store.Choice{Action: store.ActionStopFetch, Arg: key}}
	buttons := tx.Offer(chat.NewToken(), store.Menu{Conversation: conv, At: msg.At, User: msg.From.ID, Once: true}, []store.Option{stop})
	tx.Show(msg.At, name, chat.Outgoing{Text: notice.Markdown(language), Buttons: buttons})
}

// endWait takes the button off a notice, if there is one, and says how the wait ended.
func endWait(tx *store.Tx, name, status string) {
	if panel, _ := store.Panels.Get(tx, name); panel.Message.Buttons != nil {
		tx.Show(panel.To, name, chat.Outgoing{Text: locales.New(status).Markdown(store.Settings.Get(tx).Language)})
	}
}

// stopFetch handles the notice's button. The message goes, and those that waited behind it go on.
func stopFetch(t *Turn) error {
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
