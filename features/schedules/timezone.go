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
	// Digest waits to be saved once the zone is known.
	Digest *draft `json:"digest,omitempty"`
}

// maySetZone leaves a group's zone, which moves everyone's schedules, to its owners once it is set.
func maySetZone(t *inbox.Turn) error {
	if t.Settings.Group && t.Settings.Zone != "" && t.From.Role != chat.Owner {
		return locales.New("intake.owners_only")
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
	expect(t, zoneAction, zoneStep{})
	return nil
}

func localTime(t *inbox.Turn, zone *time.Location) string {
	return locales.New("timezone.current").Nest("Moment", calendar.Moment(t.Language(), time.Now().In(zone))).Markdown(t.Language())
}

// expect has the person's next message answer a question.
func expect[State any](t *inbox.Turn, action string, state State) {
	t.Expect(button("", action, state).Choice, false)
}

// isAnswer tells a short answer from a message that has moved on to something else.
func isAnswer(text string) bool { return len(strings.Fields(text)) <= 3 }

func zoneButtons(lang string, zones []string, waiting *draft) [][]store.Option {
	var options []store.Option
	for _, name := range zones {
		if zone := calendar.Load(name); zone != nil {
			label := strings.ReplaceAll(path.Base(name), "_", " ") + " " + locales.Digits(lang, time.Now().In(zone).Format("15:04"))
			options = append(options, button(label, zoneAction, zoneStep{Zone: name, Digest: waiting}))
		}
	}
	return slices.Collect(slices.Chunk(options, 2))
}

func offerZones(t *inbox.Turn, markdown string, zones []string, waiting *draft) {
	elsewhere := button(locales.New("timezone.elsewhere").Plain(t.Language()), zoneAction, zoneStep{Digest: waiting})
	t.Show(markdown, append(zoneButtons(t.Language(), zones, waiting), []store.Option{elsewhere})...)
}

func (s *service) typedZone(ctx context.Context, t *inbox.Turn, waiting *draft) error {
	zone, near := calendar.FindZone(t.Text)
	if zone != nil {
		return s.setZone(ctx, t, zone, waiting)
	}
	question := locales.New("timezone.near")
	if _, country := calendar.FindCountry(t.Text); !calendar.KnowsCities() {
		question, near = locales.New("timezone.no_cities"), usualZones
	} else if len(near) == 0 {
		question, near = locales.New("timezone.unknown"), usualZones
	} else if country {
		question = locales.New("timezone.which")
	}
	offerZones(t, question.Code("Name", chat.Clip(t.Text, 40)).Markdown(t.Language()), near, waiting)
	expect(t, zoneAction, zoneStep{Digest: waiting})
	return nil
}

func (s *service) stepZone(ctx context.Context, t *inbox.Turn) error {
	var step zoneStep
	if err := json.Unmarshal([]byte(t.Choice.Arg), &step); err != nil {
		return err
	}
	var rows [][]store.Option
	switch zone := calendar.Load(step.Zone); {
	case t.Typed && !isAnswer(t.Text):
		t.Post(inbox.Plain(t.Incoming))
		return nil
	case t.Typed:
		return s.typedZone(ctx, t, step.Digest)
	case zone != nil:
		return s.setZone(ctx, t, zone, step.Digest)
	case step.Area == "":
		var options []store.Option
		for _, area := range areas {
			options = append(options, button(area, zoneAction, zoneStep{Area: area, Digest: step.Digest}))
		}
		rows = slices.Collect(slices.Chunk(append(options, button("UTC", zoneAction, zoneStep{Zone: "UTC", Digest: step.Digest})), 3))
	default:
		zones := calendar.ZonesIn(step.Area)
		rows = zoneButtons(t.Language(), zones[min(len(zones), step.Page*zonePageSize):min(len(zones), (step.Page+1)*zonePageSize)], step.Digest)
		back := button(locales.New("digest.back").Plain(t.Language()), zoneAction, zoneStep{Digest: step.Digest})
		rows = append(rows, append([]store.Option{back}, pager(step.Page, len(zones), zonePageSize, func(label string, page int) store.Option {
			return button(label, zoneAction, zoneStep{Area: step.Area, Page: page, Digest: step.Digest})
		})...))
	}
	t.Show(locales.New("timezone.ask").Markdown(t.Language()), rows...)
	expect(t, zoneAction, zoneStep{Digest: step.Digest})
	return nil
}

func (s *service) setZone(ctx context.Context, t *inbox.Turn, zone *time.Location, waiting *draft) error {
	if err := maySetZone(t); err != nil {
		return err
	}
	t.Then(func(tx *store.Tx) { SetZone(tx, zone) })
	t.Settings.Zone = zone.String()
	if waiting != nil {
		return s.saveDigest(ctx, t, *waiting)
	}
	t.Show(localTime(t, zone))
	return nil
}
