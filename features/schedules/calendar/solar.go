package calendar

import "time"

// The Solar Hijri calendar, by the 33-year cycle, which matches the astronomical one through 1501 (2122).

func daysBeforeYear(year int) int { return 365*(year-1) + (8*year+21)/33 }

// The first six months have 31 days, and the rest at most 30.
func daysBeforeMonth(month int) int { return 30*(month-1) + min(month-1, 6) }

// fromSolar returns a day's start in UTC. Days past a month's end run into the next.
func fromSolar(year, month, day int) time.Time {
	// 1 Farvardin 1405 is 21 March 2026.
	days := daysBeforeYear(year) - daysBeforeYear(1405) + daysBeforeMonth(month) + day - 1
	return time.Date(2026, time.March, 21+days, 0, 0, 0, 0, time.UTC)
}

func toSolar(t time.Time) (year, month, day int) {
	date := time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC)
	year = t.Year() - 621
	if fromSolar(year, 1, 1).After(date) {
		year--
	}
	days := int(date.Sub(fromSolar(year, 1, 1)).Hours()) / 24
	month = 12
	for daysBeforeMonth(month) > days {
		month--
	}
	return year, month, days - daysBeforeMonth(month) + 1
}
