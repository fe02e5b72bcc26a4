package schedules

import (
	"context"
	"errors"
	"reflect"
	"slices"
	"strings"
	"time"

	"remora/approvals"
	"remora/features/digests"
	"remora/features/digests/trending"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/billing"
	"remora/store"
	"remora/tools"
)

// grace is how long after its time a run is not yet called late.
const grace = 2 * time.Minute

// firing is one run of a schedule on its way to the transaction that makes it happen.
type firing struct {
	chat     chat.ID
	id       string
	job      Schedule
	settings store.Chat
	began    time.Time
	// creator is in their present role.
	creator chat.User
	allowed bool
	// capped means that a cap still stands before a recurring task, and the chat has been told.
	capped bool
	charts []trending.Chart
	// summary was written for the issue whose text is summarised.
	summary, summarised string
	spent               transcript.Usage
}

// handle is the handler of store.KindSchedule. All that is slow comes first and
// has no effect; the mail and the move to the next run are then one transaction.
func (s *service) handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	f := &firing{chat: work.Chat, id: work.Key, began: time.Now()}
	if err := s.firing.do(ctx, func() error { return s.load(ctx, f) }); err != nil {
		return next, err
	}
	if d := f.job.Digest; d != nil && f.allowed {
		if f.charts, err = s.Sources.Fetch(ctx, d.Sources, d.Region); err != nil {
			return next, err
		}
		if d.Summary {
			s.summarise(ctx, f)
		}
	}
	err = s.firing.do(ctx, func() error {
		return s.Store.Update(ctx, work.Chat, func(tx *store.Tx) error {
			next = f.commit(tx)
			return nil
		})
	})
	return next, err
}

// account stands for the firing where spending is kept by run.
func (f *firing) account() *store.Run {
	return &store.Run{ID: f.id, Starter: f.creator, Terms: store.Terms{Scheduled: true}}
}

func (f *firing) due() bool { return !f.job.Due().IsZero() && !f.job.Due().After(f.began) }

// load reads the schedule and, if it is due, its creator's present rights.
func (s *service) load(ctx context.Context, f *firing) error {
	var told bool
	err := s.Store.View(ctx, f.chat, func(tx *store.Tx) error {
		f.job, _ = Schedules.Get(tx, f.id)
		told = f.job.Prompt != "" && billing.ToldInChat(tx, f.job.Creator.ID)
		f.settings = store.Settings.Get(tx)
		return nil
	})
	if err != nil || !f.due() {
		return err
	}
	creator := f.job.Creator
	if creator.Role, err = s.Access.Role(ctx, creator); err != nil {
		return err
	}
	f.creator = creator
	switch {
	case f.job.Digest != nil:
		f.allowed = creator.Role != chat.Stranger && s.refusal(ctx, f.chat, f.settings, creator, f.job) == nil
	case f.job.Prompt != "":
		f.allowed = creator.Role == chat.Member || creator.Role == chat.Owner
		if told && f.job.Cron != "" && !f.job.Extra {
			_, f.capped = errors.AsType[*billing.Capped](s.Money.Tab(f.chat, f.job.At, f.account()).CheckModel(ctx, s.modelOf(f)))
		}
	default:
		f.allowed = creator.Role != chat.Stranger
	}
	return nil
}

// env is what the gate would give a run of the schedule.
func (s *service) env(id chat.ID, settings store.Chat, by chat.User, job Schedule) tools.Env {
	return s.Gate.Env(id, settings, job.At.Conversation(), store.Conversation{At: job.At, Run: &store.Run{Starter: by, Terms: job.Terms}})
}

// modelOf names the model that a firing would ask first.
func (s *service) modelOf(f *firing) string {
	return s.Models.Wanted(s.env(f.chat, f.settings, f.creator, f.job).Settings.Model)
}

// refusal returns why a person's scope or the operator's rules forbid a digest's
// sources. The mode has no say, since reading them changes nothing.
func (s *service) refusal(ctx context.Context, id chat.ID, settings store.Chat, by chat.User, job Schedule) error {
	settings.Mode, job.Terms.Mode = string(approvals.Yolo), ""
	env := s.env(id, settings, by, job)
	for _, call := range digests.Calls(*job.Digest) {
		if verdict := s.Gate.Judge(ctx, env, call); verdict.Outcome == approvals.Refuse {
			return verdict.Err
		}
	}
	return nil
}

// commit fires the schedule unless it has changed meanwhile, and returns when it is next due.
func (f *firing) commit(tx *store.Tx) time.Time {
	run := f.account()
	billing.Record(tx, run, f.spent)
	billing.Close(tx, run)
	if stored, _ := Schedules.Get(tx, f.id); !f.due() || !reflect.DeepEqual(stored, f.job) {
		tx.SetDue(KindSchedule, f.id, stored.Due())
		return stored.Due()
	}
	f.settings = store.Settings.Get(tx)
	job := &f.job
	planned := !job.Paused && !job.Next.IsZero() && !job.Next.After(f.began)
	var late locales.Text
	if planned && f.began.Sub(job.Next) > grace {
		late = locales.New("schedule.late").Nest("Moment", calendar.Moment(f.settings.Language, job.Next.In(Zone(*job, f.settings))))
	}
	switch {
	case !f.allowed:
		job.Paused, planned = true, false
		f.send(tx, f.markdown(locales.New("schedule.no_rights").Nest("What", What(*job))))
	case job.Digest != nil:
		f.sendDigest(tx, late)
	case job.Prompt != "":
		f.startPrompt(tx, late)
	default:
		f.send(tx, f.markdown(locales.New("schedule.reminder").With("Text", job.Text)), f.markdown(late))
		Mailings.Put(tx, job.At.Conversation(), Mailing{At: f.began, Text: job.Text})
	}
	job.Extra = false
	if planned {
		// Counting from now makes one catch-up of any number of missed runs.
		job.Next = NextRun(*job, f.settings, time.Now())
	}
	if job.Next.IsZero() {
		Unplan(tx, f.id)
		return time.Time{}
	}
	Schedules.Put(tx, f.id, *job)
	tx.SetDue(KindSchedule, f.id, job.Due())
	return job.Due()
}

func (f *firing) markdown(text locales.Text) string { return text.Markdown(f.settings.Language) }

// send mails the paragraphs that are not empty. A run asked for by button is a live reply, not bulk.
func (f *firing) send(tx *store.Tx, paragraphs ...string) {
	text := strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
	tx.Send(place(f.job, f.settings), chat.Outgoing{Text: text, Bulk: !f.job.Extra, For: f.job.Creator.ID})
}

func (f *firing) startPrompt(tx *store.Tx, late locales.Text) {
	// Runs must not pile up behind one that waits for a person, nor fill the history while they can do nothing.
	if f.capped || running(tx, f.job) {
		return
	}
	note := "[A task that the user scheduled earlier is due. Do it now; your answer goes to them. Do not schedule it again.]"
	if !late.IsZero() {
		f.send(tx, f.markdown(What(f.job)), f.markdown(late))
	}
	f.start(tx, &store.Request{Parts: []transcript.Part{{Text: note, Context: true}, {Text: f.job.Prompt}}}, f.job.Outside)
}

func (f *firing) start(tx *store.Tx, request *store.Request, outside bool) {
	f.job.LastRun = chat.NewToken()
	request.RunID, request.Terms = f.job.LastRun, f.job.Terms
	request.Terms.Origin, request.Terms.Scheduled = store.FromSchedule, true
	request.Terms.Recurring = f.job.Cron != "" || f.job.Extra
	tx.Post(f.job.At.Conversation(), store.Event{
		Kind: store.EventRequest, At: place(f.job, f.settings), From: f.job.Creator, Request: request, Outside: outside,
	})
}

// running reports whether the run that a schedule last started is still queued or under way.
func running(tx *store.Tx, job Schedule) bool {
	conv, _ := store.Conversations.Get(tx, job.At.Conversation())
	queued := func(e store.Entry[store.Event]) bool {
		return e.Value.Request != nil && e.Value.Request.RunID == job.LastRun
	}
	return job.LastRun != "" &&
		(conv.Run != nil && conv.Run.ID == job.LastRun || slices.ContainsFunc(store.Events.After(tx, job.At.Conversation(), 0, 0), queued))
}
