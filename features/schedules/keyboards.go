package schedules

import (
	"slices"
	"strconv"

	"remora/features/digests"
	"remora/features/digests/trending"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/locales"
	"remora/runtime/inbox"
	"remora/store"
)

const attachedVideos = 3

var (
	charts       = []string{"google", "hackernews", "github", "bluesky", "mastodon", "youtube", "x", "tiktok"}
	usualRegions = []string{"US", "GB", "CA", "AU", "DE", "FR", "ES", "IT", "NL", "PL", "UA", "RU", "TR", "IN", "ID", "JP", "KR", "TW", "BR", "MX"}
	usualTimes   = []string{"07:00", "08:00", "09:00", "12:00", "18:00", "21:00"}
)

func (d draft) regional() bool { return slices.ContainsFunc(d.Digest.Sources, trending.Regional) }

func (d draft) button(t *inbox.Turn, label locales.Text) store.Option {
	return button(label.Plain(t.Language()), digestAction, d)
}

// toggle is a button that shows whether its setting is on now, and leads to d.
func (d draft) toggle(label string, on bool) store.Option {
	if on {
		label = "✅ " + label
	}
	return button(label, digestAction, d)
}

func (s *service) sourceButtons(t *inbox.Turn, d draft) [][]store.Option {
	var offered []trending.Source
	for _, platform := range charts {
		if s.Sources.Has(platform) {
			offered = append(offered, trending.Source{Platform: platform})
		}
	}
	offered = append(offered, slices.DeleteFunc(slices.Clone(d.Digest.Sources), func(c trending.Source) bool { return c.Query == "" })...)
	var options []store.Option
	room := len(d.Digest.Sources) < digests.MostSources
	for _, source := range offered {
		after, on := d, slices.Contains(d.Digest.Sources, source)
		after.Digest.Sources = slices.DeleteFunc(slices.Clone(d.Digest.Sources), func(c trending.Source) bool { return c == source })
		if !on {
			after.Digest.Sources = append(after.Digest.Sources, source)
		}
		if on || room {
			options = append(options, after.toggle(trending.Name(source), on))
		}
	}
	rows := slices.Collect(slices.Chunk(options, 2))
	if room {
		rows = append(rows, []store.Option{
			d.on(feedScreen).button(t, locales.New("digest.add_feed")),
			d.on(creatorScreen).button(t, locales.New("digest.add_creator")),
			d.on(searchScreen).button(t, locales.New("digest.add_search")),
		})
	}
	d.Screen = timeScreen
	if d.regional() {
		d.Screen = regionScreen
	}
	if len(d.Digest.Sources) > 0 {
		next := d.button(t, locales.New("digest.next"))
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
		options = append(options, button(digests.Flag(code)+" "+code, digestAction, d.on(timeScreen)))
	}
	return slices.Collect(slices.Chunk(options, 4))
}

func (s *service) timeButtons(t *inbox.Turn, d draft) [][]store.Option {
	lang := t.Language()
	days := func(label locales.Text, field string) store.Option {
		after := d
		after.Days = field
		return after.toggle(label.Plain(lang), d.Days == field)
	}
	var extras, times []store.Option
	if after := d; len(s.Models.Order) > 0 {
		after.Digest.Summary = !d.Digest.Summary
		extras = append(extras, after.toggle(locales.New("digest.summary").Plain(lang), d.Digest.Summary))
	}
	if after := d; slices.ContainsFunc(d.Digest.Sources, trending.HasVideos) {
		after.Digest.Videos = attachedVideos - d.Digest.Videos
		extras = append(extras, after.toggle(locales.New("digest.videos").Plain(lang), d.Digest.Videos > 0))
	}
	for _, clock := range usualTimes {
		after := d.on(saveScreen)
		after.Time = clock
		times = append(times, button(locales.Digits(lang, clock), digestAction, after))
	}
	return append([][]store.Option{{
		days(locales.New("digest.daily"), "*"),
		days(locales.New("digest.workdays"), calendar.Workdays(lang)),
		days(locales.New("digest.weekly"), strconv.Itoa(int(calendar.WeekStart(lang)))),
	}, extras}, slices.Collect(slices.Chunk(times, 3))...)
}
