package digests

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"remora/features/digests/trending"
)

const (
	// mostSources and mostLines keep a digest within one message.
	mostSources = 10
	mostLines   = 24
	usualCount  = 5

	// A story is remembered this many days after it was last listed, which outlasts a monthly digest.
	memoryDays = 35
	memorySize = 3000
	// The outages of a source are mentioned at least this many days apart.
	silenceDays = 7
)

// Issue is one digest.
type Issue struct {
	Sections []Section
	// Outages are the failed sources that are due a mention.
	Outages []trending.Chart
	// Read is false if every source failed.
	Read bool
}

// Section is what one source contributes.
type Section struct {
	trending.Query
	Lines []Line
}

// Line is a story as the chat is told it.
type Line struct {
	trending.Story
	New, Rising bool
	// Also names the other sources that list it.
	Also []string
}

// Pick is pickEach with as many stories as fit in one message.
func Pick(memory *Memory, charts []trending.Chart, count int, now time.Time) Issue {
	return pickEach(memory, charts, min(cmp.Or(count, usualCount), mostLines/max(len(charts), 1)), now)
}

// pickEach chooses up to count stories of each chart, and notes in memory what it saw and chose.
func pickEach(memory *Memory, charts []trending.Chart, count int, now time.Time) Issue {
	p := picker{before: *memory, today: int(now.Unix() / 86400), seen: map[string]Sighting{}}
	read, named := map[string]int{}, map[string]int{}
	maps.Copy(read, memory.Read)
	maps.Copy(named, memory.Named)
	for _, chart := range charts {
		source := trending.Hash(chart.Site + "\n" + chart.Query.Query + "\n" + chart.Region)
		if chart.Problem.IsZero() {
			p.issue.Read = true
			read[source] = p.today
			p.take(chart, source, count)
		} else if p.today-named[source] >= silenceDays {
			p.issue.Outages = append(p.issue.Outages, chart)
			named[source] = p.today
		}
	}
	old := func(_ string, day int) bool { return p.today-day > memoryDays }
	maps.DeleteFunc(read, old)
	maps.DeleteFunc(named, old)
	*memory = Memory{Stories: p.remembered(), Read: read, Named: named}
	return p.issue
}

type picker struct {
	before Memory
	seen   map[string]Sighting
	today  int
	issue  Issue
}

func (p *picker) take(chart trending.Chart, source string, count int) {
	section := Section{Query: chart.Query}
	// On a source's first day everything would be new, which tells nothing.
	_, familiar := p.before.Read[source]
	for i, story := range chart.Stories {
		key := trending.Hash(source + story.ID)
		last, known := p.before.Stories[key]
		now := Sighting{Source: source, Day: p.today, Rank: i + 1, Sent: true}
		switch earlier := p.duplicate(story); {
		case last.Sent || p.sentElsewhere(story, source):
		case earlier != nil:
			if name := chart.Name(); !slices.Contains(earlier.Also, name) {
				earlier.Also = append(earlier.Also, name)
			}
		case len(section.Lines) < count:
			line := Line{Story: story, New: familiar && !known}
			// A feed is in order of time, so nothing rises in it.
			line.Rising = !line.New && (story.Hot || known && now.Rank < last.Rank && !chart.IsFeed())
			section.Lines = append(section.Lines, line)
		default:
			now.Sent = false
		}
		p.seen[key] = now
		for _, alias := range story.Aliases {
			if _, taken := p.seen[alias]; now.Sent && !taken {
				p.seen[alias] = Sighting{Source: cmp.Or(p.before.Stories[alias].Source, source), Day: p.today, Sent: true}
			}
		}
	}
	if len(section.Lines) > 0 {
		p.issue.Sections = append(p.issue.Sections, section)
	}
}

// duplicate returns the line of an earlier section that tells the same story.
func (p *picker) duplicate(story trending.Story) *Line {
	for _, section := range p.issue.Sections {
		for i := range section.Lines {
			if section.Lines[i].Same(story) {
				return &section.Lines[i]
			}
		}
	}
	return nil
}

// sentElsewhere ignores the story's own source, since a feed may give all its entries one title or link.
func (p *picker) sentElsewhere(story trending.Story, source string) bool {
	return slices.ContainsFunc(story.Aliases, func(alias string) bool {
		sighting := p.before.Stories[alias]
		return sighting.Sent && sighting.Source != source
	})
}

// remembered adds the earlier sightings that there is room for: those sent first, then the latest.
func (p *picker) remembered() map[string]Sighting {
	worth := func(key string) int {
		if s := p.before.Stories[key]; !s.Sent {
			return s.Day - memoryDays
		}
		return p.before.Stories[key].Day
	}
	for _, key := range slices.SortedFunc(maps.Keys(p.before.Stories), func(a, b string) int { return worth(b) - worth(a) }) {
		sighting := p.before.Stories[key]
		if _, again := p.seen[key]; !again && len(p.seen) < memorySize && p.today-sighting.Day <= memoryDays {
			p.seen[key] = sighting
		}
	}
	return p.seen
}

// Videos returns the addresses of the issue's top videos, taken from its sections in turn.
func (i Issue) Videos(most int) (urls []string) {
	for rank := range trending.Depth {
		for _, section := range i.Sections {
			if rank < len(section.Lines) && section.Lines[rank].Video && section.Lines[rank].URL != "" && len(urls) < most {
				urls = append(urls, section.Lines[rank].URL)
			}
		}
	}
	return urls
}
