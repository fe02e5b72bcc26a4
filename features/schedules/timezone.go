package schedules

import (
	"context"
	"encoding/json"
	"path"
	"slices"
	"strings"
	"time"

	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const (
	zoneAction   = "timezone"
	zonePageSize = 24
)

var (
	usualZones = []string{
		"America/Los_Angeles", "America/New_York", "America/Sao_Paulo", "Europe/London", "Europe/Berlin", "Europe/Moscow",
		"Asia/Tehran", "Asia/Kolkata", "Asia/Shanghai",
	}
	areas = []string{"Africa", "America", "Asia", "Atlantic", "Australia", "Europe", "Indian", "Pacific"}
)

// zoneStep is a button of the picker: a zone, a page of an area, or with neither the areas.
type zoneStep struct {
	Zone string `json:"zone,omitempty"`
	Area string `json:"area,omitempty"`
	Page int    `json:"page,omitempty"`
	// Draft is a digest that waits to be saved once the zone is known.
	Draft json.RawMessage `json:"digest,omitempty"`
}

func (z zoneStep) button(label string) store.Option { return Button(label, zoneAction, z) }

// maySetZone leaves a group's zone, which moves everyone's schedules, to its owners once it is set.
func maySetZone(t *inbox.Turn) error {
	if t.Settings.Group && t.Settings.Zone != "" && t.From.Role != chat.Owner {
		return locales.New("inbox.owners_only")
	}
	return nil
}

func (s *service) timezone(ctx context.Context, t *inbox.Turn) error {
	if strings.TrimSpace(t.Text) != "" {
		return s.typedZone(ctx, t, nil)
	}
	text := locales.New("timezone.ask").Markdown(t.Language())
	if zone := calendar.Load(t.Settings.Zone); zone != nil {
		if maySetZone(t) != nil {
			t.Show(localTime(t, zone))
			return nil
		}
		text = localTime(t, zone) + "\n\n" + text
	}
	offerZones(t, text, usualZones, nil)
	return nil
}

// AskZone asks for the chat's zone, and offers those of a country. Digests.Resume then gets the draft.
func AskZone(t *inbox.Turn, country string, draft json.RawMessage) {
	zones := calendar.ZonesOf(country)
	if len(zones) == 0 {
		zones = usualZones
	}
	offerZones(t, locales.New("timezone.ask").Markdown(t.Language()), zones, draft)
}

func localTime(t *inbox.Turn, zone *time.Location) string {
	return locales.New("timezone.current").Nest("Moment", calendar.Moment(t.Language(), time.Now().In(zone))).Markdown(t.Language())
}

// IsAnswer tells a short answer from a message that has moved on to something else.
func IsAnswer(text string) bool { return len(strings.Fields(text)) <= 3 }

func zoneButtons(lang string, zones []string, draft json.RawMessage) [][]store.Option {
	var options []store.Option
	for _, name := range zones {
		if zone := calendar.Load(name); zone != nil {
			label := strings.ReplaceAll(path.Base(name), "_", " ") + " " + locales.Digits(lang, time.Now().In(zone).Format("15:04"))
			options = append(options, zoneStep{Zone: name, Draft: draft}.button(label))
		}
	}
	return slices.Collect(slices.Chunk(options, 2))
}

// offerZones also takes the person's next message as an answer.
func offerZones(t *inbox.Turn, markdown string, zones []string, draft json.RawMessage) {
	elsewhere := zoneStep{Draft: draft}.button(locales.New("timezone.elsewhere").Plain(t.Language()))
	t.Show(markdown, append(zoneButtons(t.Language(), zones, draft), []store.Option{elsewhere})...)
	t.Expect(elsewhere.Choice, false)
}

func (s *service) typedZone(ctx context.Context, t *inbox.Turn, draft json.RawMessage) error {
	zone, near := calendar.FindZone(t.Text)
	if zone != nil {
		return s.setZone(ctx, t, zone, draft)
	}
	question := locales.New("timezone.near")
	if _, country := calendar.FindCountry(t.Text); !calendar.KnowsCities() {
		question, near = locales.New("timezone.no_cities"), usualZones
	} else if len(near) == 0 {
		question, near = locales.New("timezone.unknown"), usualZones
	} else if country {
		question = locales.New("timezone.which")
	}
	offerZones(t, question.Code("Name", chat.Clip(t.Text, 40)).Markdown(t.Language()), near, draft)
	return nil
}

func (s *service) stepZone(ctx context.Context, t *inbox.Turn) error {
	var step zoneStep
	if err := json.Unmarshal([]byte(t.Choice.Arg), &step); err != nil {
		return err
	}
	back := zoneStep{Draft: step.Draft}.button(locales.New("digest.back").Plain(t.Language()))
	var rows [][]store.Option
	switch zone := calendar.Load(step.Zone); {
	case t.Typed && !IsAnswer(t.Text):
		t.Post(inbox.Plain(t.Incoming))
		return nil
	case t.Typed:
		return s.typedZone(ctx, t, step.Draft)
	case zone != nil:
		return s.setZone(ctx, t, zone, step.Draft)
	case step.Area == "":
		var options []store.Option
		for _, area := range areas {
			options = append(options, zoneStep{Area: area, Draft: step.Draft}.button(area))
		}
		rows = slices.Collect(slices.Chunk(append(options, zoneStep{Zone: "UTC", Draft: step.Draft}.button("UTC")), 3))
	default:
		zones := calendar.ZonesIn(step.Area)
		rows = zoneButtons(t.Language(), zones[min(len(zones), step.Page*zonePageSize):min(len(zones), (step.Page+1)*zonePageSize)], step.Draft)
		rows = append(rows, append([]store.Option{back}, pager(step.Page, len(zones), zonePageSize, func(label string, page int) store.Option {
			return zoneStep{Area: step.Area, Page: page, Draft: step.Draft}.button(label)
		})...))
	}
	t.Show(locales.New("timezone.ask").Markdown(t.Language()), rows...)
	t.Expect(back.Choice, false)
	return nil
}

func (s *service) setZone(ctx context.Context, t *inbox.Turn, zone *time.Location, draft json.RawMessage) error {
	if err := maySetZone(t); err != nil {
		return err
	}
	t.Then(func(tx *store.Tx) { saveZone(tx, zone) })
	t.Settings.Zone = zone.String()
	if draft != nil {
		return s.digests.Resume(ctx, t, draft)
	}
	t.Show(localTime(t, zone))
	return nil
}

// saveZone changes a chat's zone, and moves the recurring schedules that follow it.
func saveZone(tx *store.Tx, zone *time.Location) {
	now := time.Now()
	settings := store.Settings.Get(tx)
	settings.Zone = zone.String()
	store.Settings.Put(tx, settings)
	for _, row := range Schedules.All(tx) {
		if s := row.Value; s.Cron != "" && s.Next.After(now) {
			s.Next = s.NextRun(settings, now)
			Save(tx, row.Key, s)
		}
	}
}
