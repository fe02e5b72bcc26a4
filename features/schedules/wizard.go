package schedules

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/features/digests"
	"remora/features/digests/trending"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const digestAction = "digest"

// draft is a digest being set up. Each button holds the draft as it would be after the press.
type draft struct {
	// ID is the schedule's, so that a double tap saves one.
	ID     string         `json:"id"`
	Screen screen         `json:"screen"`
	Digest digests.Digest `json:"digest"`
	// Days is cron's last field, and Time is empty for "only now".
	Days string `json:"days"`
	Time string `json:"time,omitempty"`
}

type screen string

const (
	sourcesScreen screen = "sources"
	feedScreen    screen = "feed"
	creatorScreen screen = "creator"
	searchScreen  screen = "search"
	regionScreen  screen = "region"
	timeScreen    screen = "time"
	saveScreen    screen = "save"
)

func (d draft) on(s screen) draft {
	d.Screen = s
	return d
}

func (s *service) beginDigest(ctx context.Context, t *inbox.Turn) error {
	sources := []trending.Source{{Platform: "google"}, {Platform: "hackernews"}}
	return s.drawDigest(ctx, t, draft{ID: chat.NewToken()[:6], Screen: sourcesScreen, Days: "*", Digest: digests.Digest{Sources: sources}})
}

func (s *service) stepDigest(ctx context.Context, t *inbox.Turn) error {
	var d draft
	if err := json.Unmarshal([]byte(t.Choice.Arg), &d); err != nil {
		return err
	}
	if t.Typed && d.Screen != searchScreen && !isAnswer(t.Text) {
		t.Post(inbox.Plain(t.Incoming))
		return nil
	} else if t.Typed {
		var err error
		if d, err = s.answered(ctx, t, d); err != nil {
			// The question stays open, with all that was chosen so far.
			t.Say(locales.Explain(err))
			expect(t, digestAction, d)
			return ctx.Err()
		}
	}
	return s.drawDigest(ctx, t, d)
}

// answered returns the draft after a typed answer, or unchanged with the reason.
func (s *service) answered(ctx context.Context, t *inbox.Turn, d draft) (draft, error) {
	text, platform := strings.TrimSpace(t.Text), "youtube"
	switch d.Screen {
	case regionScreen:
		code, ok := calendar.FindCountry(text)
		if !ok {
			return d, locales.New("trending.bad_region").Code("Region", chat.Clip(text, 40))
		}
		d.Digest.Region = code
		return d.on(timeScreen), nil
	case timeScreen:
		if _, ok := calendar.ParseClock(text); !ok {
			return d, locales.New("digest.bad_time").Code("Time", chat.Clip(text, 40))
		}
		d.Time = text
		return d.on(saveScreen), nil
	case feedScreen:
		platform = "rss"
	case creatorScreen:
		platform = ""
		if !strings.Contains(text, "/") {
			platform, text = "youtube", "@"+strings.TrimPrefix(text, "@")
		}
	}
	source, err := trending.ParseSource(platform, text)
	if d.Screen == creatorScreen && (source.Platform == "rss" || strings.Contains(text, " ")) {
		err = locales.New("trending.bad_creator")
	}
	if err == nil && d.Screen == feedScreen {
		err = s.tryFeed(ctx, t, source)
	}
	if err != nil {
		return d, err
	}
	if !slices.Contains(d.Digest.Sources, source) {
		d.Digest.Sources = append(d.Digest.Sources, source)
	}
	return d.on(sourcesScreen), nil
}

// tryFeed finds a mistyped address now, rather than tomorrow morning.
func (s *service) tryFeed(ctx context.Context, t *inbox.Turn, feed trending.Source) error {
	sources := []trending.Source{feed}
	if err := s.refusal(ctx, t.Chat, t.Settings, t.From, Schedule{At: t.At, Digest: &digests.Digest{Sources: sources}}); err != nil {
		return err
	}
	read, err := s.Sources.Fetch(ctx, sources, "")
	if err == nil && !read[0].Problem.IsZero() {
		err = digests.Unavailable(read[0])
	}
	return err
}

func (s *service) drawDigest(ctx context.Context, t *inbox.Turn, d draft) error {
	back := []store.Option{d.on(sourcesScreen).button(t, locales.New("digest.back"))}
	var question locales.Text
	var rows [][]store.Option
	switch d.Screen {
	case sourcesScreen:
		t.Show(locales.New("digest.choose_sources").Markdown(t.Language()), s.sourceButtons(t, d)...)
		return nil
	case saveScreen:
		return s.saveDigest(ctx, t, d)
	case feedScreen:
		question = locales.New("digest.ask_feed")
	case creatorScreen:
		question = locales.New("digest.ask_creator")
	case searchScreen:
		question = locales.New("digest.ask_search")
	case regionScreen:
		question, rows = locales.New("digest.choose_region"), regionButtons(t, d)
	case timeScreen:
		question, rows = locales.New("digest.choose_time"), s.timeButtons(t, d)
		back = append(back, d.on(saveScreen).button(t, locales.New("digest.only_now")))
	}
	t.Show(question.Markdown(t.Language()), append(rows, back)...)
	expect(t, digestAction, d)
	return nil
}

// saveDigest saves the schedule with one run due now, which is the preview.
func (s *service) saveDigest(ctx context.Context, t *inbox.Turn, d draft) error {
	clock, recurs := calendar.ParseClock(d.Time)
	if recurs && t.Settings.Zone == "" {
		zones := calendar.ZonesOf(d.Digest.Region)
		if len(zones) == 0 {
			zones = usualZones
		}
		offerZones(t, locales.New("timezone.ask").Markdown(t.Language()), zones, &d)
		expect(t, zoneAction, zoneStep{Digest: &d})
		return nil
	}
	checked, err := digests.Check(d.Digest, t.Settings.Zone)
	if err != nil {
		return err
	}
	job := Schedule{At: t.At, Creator: t.From, Created: time.Now(), Digest: &checked, Extra: true, Terms: store.Terms{Mode: t.Settings.Mode}}
	if err := s.refusal(ctx, t.Chat, t.Settings, t.From, job); err != nil {
		return err
	}
	var full error
	if err := t.View(ctx, func(tx *store.Tx) { full = Room(tx) }); err != nil || full != nil {
		return cmp.Or(err, full)
	}
	if recurs {
		job.Cron = fmt.Sprintf("%d %d * * %s", int(clock.Minutes())%60, int(clock.Hours()), d.Days)
		job.Next = NextRun(job, t.Settings, job.Created)
		t.Show(describe(job, t.Settings) + "\n\n" + locales.New("digest.saved").Markdown(t.Language()))
	} else {
		t.Show(locales.New("digest.fetching").Markdown(t.Language()))
	}
	t.Then(func(tx *store.Tx) {
		if earlier, saved := Schedules.Get(tx, d.ID); saved {
			job.Extra = earlier.Extra || !recurs
		}
		Plan(tx, d.ID, job)
	})
	return nil
}
