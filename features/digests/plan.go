package digests

import (
	"cmp"
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"remora/features/digests/trending"
	"remora/features/schedules/calendar"
	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
)

// Check returns a digest with its sources and region in their usual spelling,
// or what is wrong with it. With no region, that of the chat's zone is used.
func Check(d Digest, zone string) (Digest, error) {
	var sources []trending.Source
	for _, given := range d.Sources {
		source, err := trending.ParseSource(given.Platform, given.Query)
		if err != nil {
			return d, err
		}
		if !slices.Contains(sources, source) {
			sources = append(sources, source)
		}
	}
	d.Sources = sources
	if len(sources) == 0 || len(sources) > MostSources {
		return d, locales.New("digest.sources").With("Most", strconv.Itoa(MostSources))
	}
	region, ok := calendar.FindCountry(cmp.Or(d.Region, calendar.CountryOf(zone), "US"))
	if !ok {
		return d, locales.New("trending.bad_region").Code("Region", chat.Clip(d.Region, 40))
	}
	d.Region = region
	return d, nil
}

// Name lists a digest's sources.
func Name(d Digest) string {
	var names []string
	for _, source := range d.Sources {
		section := Section{Query: trending.Query{Source: source}}
		if trending.Regional(source) {
			section.Region = d.Region
		}
		names = append(names, section.title())
	}
	return strings.Join(names, ", ")
}

// Calls returns the tool calls that a digest amounts to, for the gate to judge.
func Calls(d Digest) (calls []transcript.Call) {
	for _, source := range d.Sources {
		args, _ := json.Marshal(source)
		calls = append(calls, transcript.Call{Name: "social_trending", Args: string(args)})
	}
	return calls
}

// Downloads returns the tool calls that fetch videos.
func Downloads(urls []string) (calls []transcript.Call) {
	for _, url := range urls {
		args, _ := json.Marshal(map[string]string{"url": url})
		calls = append(calls, transcript.Call{Name: "social_download", Args: string(args)})
	}
	return calls
}

// HasFeed reports whether a digest reads an address that a person or a model chose.
func HasFeed(d Digest) bool {
	return slices.ContainsFunc(d.Sources, func(s trending.Source) bool { return s.Platform == "rss" })
}
