package sheets

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"remora/internal/digits"
)

// readings are a text's values under two conventions: decimal point and comma, or day first and month first.
type readings [2]Cell

// first returns the first reading that is a value, or an empty Cell.
func (r readings) first() Cell { return cmp.Or(r[0], r[1]) }

// toASCII turns other scripts' digits, signs and spaces into ASCII.
func toASCII(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < utf8.RuneSelf:
			return r
		case r == '−':
			return '-'
		case r == '٬' || r == '’' || unicode.IsSpace(r):
			return ' '
		case unicode.Is(unicode.Cf, r):
			return -1
		}
		return digits.ASCII(r)
	}, text)
}

// readNumber also returns the currency or percent sign that it took off.
func readNumber(text string) (both readings, unit string) {
	text = toASCII(text)
	sign := 1.0
	if len(text) > 2 && text[0] == '(' && text[len(text)-1] == ')' {
		text, sign = text[1:len(text)-1], -1
	}
	signs := 0
	text = strings.TrimFunc(text, func(r rune) bool {
		switch {
		case r == '-':
			sign = -1
			signs++
		case r == '%' || unicode.Is(unicode.Sc, r):
			unit += string(r)
		default:
			return r == ' '
		}
		return true
	})
	if rest, ok := strings.CutPrefix(text, "+"); ok && (len(rest) < 8 || strings.ContainsAny(rest, ".,")) {
		text = rest // longer ones are telephone numbers
	}
	if text == "" || signs > 1 || text[0] > '9' {
		return both, ""
	}
	if unit == "%" {
		sign /= 100
	}
	for i, marks := range []string{".,", ",."} {
		if value, ok := parseDecimal(text, marks[0], marks[1]); ok {
			both[i] = Cell{Kind: Number, Number: sign * value}
		}
	}
	return both, unit
}

// parseDecimal refuses what would lose something as a number: leading zeros and long ids.
func parseDecimal(text string, point, group byte) (float64, bool) {
	clean := make([]byte, 0, 32)
	run, groups, end := 0, 0, 0
	for ; end < len(text) && text[end] != point && text[end]|0x20 != 'e'; end++ {
		switch c := text[end]; {
		case '0' <= c && c <= '9':
			clean = append(clean, c)
			run++
		case (c == group || c == ' ' || c == '\'') && (run == 3 || run == 2 && c == ',' || run > 0 && run < 3 && groups == 0):
			run = 0
			groups++
		default:
			return 0, false
		}
	}
	if groups > 0 && run != 3 || len(clean) > 1 && clean[0] == '0' || len(clean) > 15 || strings.Contains(text, "_") {
		return 0, false
	}
	if end < len(text) && text[end] == point {
		clean = append(clean, '.')
		end++
	} else if end < len(text) && !strings.ContainsAny(text[end:], "+-") {
		return 0, false // 12E3 is likelier a code
	}
	value, err := strconv.ParseFloat(string(append(clean, text[end:]...)), 64)
	return value, err == nil
}

var (
	datePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?(\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?([-/. 年]+)(\d{1,2}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., 月]+(\d{1,4})日?(?:(?:T|,? +)(\d.*))?$`)
	})
	clockLayouts = []string{"15:04:05", "15:04", "3:04 PM", "3:04:05 PM", "3:04PM", "15:04:05Z07:00", "15:04:05Z0700", "15:04:05 Z07:00", "15:04:05Z07", "15:04:05 UTC"}
)

// readDate also returns a remark on what it assumed.
func readDate(text string) (both readings, remark string) {
	text = toASCII(text)
	if len(text) < 6 || len(text) > 48 || !strings.ContainsAny(text, "0123456789") {
		return both, ""
	}
	if len(text) == len(time.DateOnly) && text[4] == '-' && text[:2] >= "17" {
		if day, err := time.Parse(time.DateOnly, text); err == nil {
			return readings{{Kind: Date, Time: day}, {Kind: Date, Time: day}}, ""
		}
	}
	m := datePattern().FindStringSubmatch(text)
	if m == nil {
		return both, ""
	}
	a, b, year := m[1], m[3], m[4]
	orders := [2][2]string{{a, b}, {b, a}}
	switch {
	case a[0] > '9':
		orders[0] = orders[1]
	case len(a) == 4:
		orders, year = [2][2]string{{year, b}, {year, b}}, a
	case b[0] > '9' || m[2] == "." && len(year) == 4:
		orders[1] = orders[0] // nobody writes the month first with dots
	case m[2] == " " || m[2] == "." && len(a)+len(b) < 4:
		return both, "" // a version, or a list of numbers
	}
	if len(year) == 2 {
		short, _ := time.Parse("06", year)
		year, remark = strconv.Itoa(short.Year()), "two-digit years are taken as 1969 to 2068"
	}
	clock, zoned, ok := readClock(m[5])
	if zoned {
		remark = "times with an offset are given in UTC"
	}
	// Earlier years are of the Persian or Islamic calendar, and stay as they were written.
	if !ok || len(year) != 4 || year < "1700" {
		return both, ""
	}
	for i, order := range orders {
		for _, layout := range []string{"2006 1 2", "2006 Jan 2", "2006 January 2"} {
			if day, err := time.Parse(layout, year+" "+strings.Replace(order[1]+" ", "Sept ", "Sep ", 1)+order[0]); err == nil {
				both[i] = Cell{Kind: Date, Time: day.Add(clock)}
				break
			}
		}
	}
	return both, remark
}

func readClock(text string) (sinceMidnight time.Duration, zoned, ok bool) {
	if text == "" {
		return 0, false, true
	}
	for _, layout := range clockLayouts {
		if clock, err := time.Parse(layout, strings.ToUpper(text)); err == nil {
			_, offset := clock.Zone()
			return clock.Sub(time.Date(0, 1, 1, 0, 0, 0, 0, time.UTC)), offset != 0, true
		}
	}
	return 0, false, false
}

// Guess finds the type of a text that a program or a model wrote: an ISO date, a plain number, or else text.
func Guess(text string) Cell {
	if date, remark := readDate(text); date[0].Kind == Date && remark == "" && text[4] == '-' {
		return date[0]
	}
	if value, err := strconv.ParseFloat(text, 64); err == nil && strings.Trim(text, "-.0123456789") == "" {
		if number, _ := readNumber(text); number[0].Kind == Number {
			return Cell{Kind: Number, Number: value}
		}
	}
	if text == "" {
		return Cell{}
	}
	return TextCell(text)
}
