package digests

import (
	"slices"
	"strconv"

	"remora/features/digests/trending"
	"remora/features/schedules"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const attachedVideos = 3

var (
	usualRegions = []string{"US", "GB", "CA", "AU", "DE", "FR", "ES", "IT", "NL", "PL", "UA", "RU", "TR", "IN", "ID", "JP", "KR", "TW", "BR", "MX"}
	usualTimes   = []string{"07:00", "08:00", "09:00", "12:00", "18:00", "21:00"}
)

// button leads to d.
func (d draft) button(label string) store.Option { return schedules.Button(label, wizardAction, d) }

// toggle is a button that shows whether its setting is on now, and leads to d.
func (d draft) toggle(label string, on bool) store.Option {
	if on {
		label = "✅ " + label
	}
	return d.button(label)
}

func (s *Service) sourceButtons(t *inbox.Turn, d draft) [][]store.Option {
	lang := t.Language()
	// The chosen feeds, creators and searches follow the charts.
	offered := append(s.sources.Available(), slices.DeleteFunc(slices.Clone(d.Digest.Sources), func(c trending.Source) bool { return c.Query == "" })...)
	var options []store.Option
	room := len(d.Digest.Sources) < mostSources
	for _, source := range offered {
		after, on := d, slices.Contains(d.Digest.Sources, source)
		after.Digest.Sources = slices.DeleteFunc(slices.Clone(d.Digest.Sources), func(c trending.Source) bool { return c == source })
		if !on {
			after.Digest.Sources = append(after.Digest.Sources, source)
		}
		if on || room {
			options = append(options, after.toggle(source.Name(), on))
		}
	}
	rows := slices.Collect(slices.Chunk(options, 2))
	if room {
		rows = append(rows, []store.Option{
			d.on(feedScreen).button(locales.New("digest.add_feed").Plain(lang)),
			d.on(creatorScreen).button(locales.New("digest.add_creator").Plain(lang)),
			d.on(searchScreen).button(locales.New("digest.add_search").Plain(lang)),
		})
	}
	d.Screen = timeScreen
	if slices.ContainsFunc(d.Digest.Sources, trending.Source.Regional) {
		d.Screen = regionScreen
	}
	if len(d.Digest.Sources) > 0 {
		next := d.button(locales.New("digest.next").Plain(lang))
		next.Style = chat.Positive
		rows = append(rows, []store.Option{next})
	}
	return rows
}

func regionButtons(t *inbox.Turn, d draft) [][]store.Option {
	regions := usualRegions
	if own := calendar.CountryOf(t.Settings.Zone); own != "" {
		regions = append([]string{own}, slices.DeleteFunc(slices.Clone(regions), func(code string) bool { return code == own })...)
	}
	var options []store.Option
	for _, code := range regions[:len(usualRegions)] {
		d.Digest.Region = code
		options = append(options, d.on(timeScreen).button(flag(code)+" "+code))
	}
	return slices.Collect(slices.Chunk(options, 4))
}

func (s *Service) timeButtons(t *inbox.Turn, d draft) [][]store.Option {
	lang := t.Language()
	days := func(label locales.Text, field string) store.Option {
		after := d
		after.Days = field
		return after.toggle(label.Plain(lang), d.Days == field)
	}
	var extras, times []store.Option
	if len(s.engine.Models.Order) > 0 {
		after := d
		after.Digest.Summary = !d.Digest.Summary
		extras = append(extras, after.toggle(locales.New("digest.summary").Plain(lang), d.Digest.Summary))
	}
	if slices.ContainsFunc(d.Digest.Sources, trending.Source.HasVideos) {
		after := d
		after.Digest.Videos = attachedVideos - d.Digest.Videos
		extras = append(extras, after.toggle(locales.New("digest.videos").Plain(lang), d.Digest.Videos > 0))
	}
	for _, clock := range usualTimes {
		after := d.on(saveScreen)
		after.Time = clock
		times = append(times, after.button(locales.Digits(lang, clock)))
	}
	return append([][]store.Option{{
		days(locales.New("digest.daily"), "*"),
		days(locales.New("digest.workdays"), calendar.Workdays(lang)),
		days(locales.New("digest.weekly"), strconv.Itoa(int(calendar.WeekStart(lang)))),
	}, extras}, slices.Collect(slices.Chunk(times, 3))...)
}
