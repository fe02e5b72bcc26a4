package sheets

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// tally counts the texts of a column that can be read as one kind of value, under each convention.
type tally struct {
	fits [2]int
	// ambiguous is a text that the conventions read differently, and unreadable one that neither reads.
	ambiguous, unreadable string
	// only holds a text that just one convention reads.
	only   [2]string
	remark string
}

func (t *tally) add(text string, both readings) {
	for i, cell := range both {
		if cell.Kind != Empty {
			t.fits[i]++
			if both[1-i].Kind == Empty {
				t.only[i] = text
			}
		}
	}
	switch {
	case both[0].Kind == Empty && both[1].Kind == Empty:
		t.unreadable = text
	case both[0].Kind == both[1].Kind && both[0] != both[1] && t.ambiguous == "":
		t.ambiguous = text
	}
}

// column learns from all of a CSV column's texts how to read them.
type column struct {
	texts          int
	numbers, dates tally
	// hasCodes means that some text is an id such as 007, or that currencies differ.
	hasCodes bool
	// serials counts the numbers that could be a spreadsheet's dates, and serial is one of them.
	serials int
	serial  Cell

	kind       Kind
	convention int
}

func isMissing(text string) bool {
	return len(text) <= 4 && slices.Contains([]string{"na", "n/a", "#n/a", "null", "nan", "none", "-", "–", "—", `\n`}, strings.ToLower(text))
}

func (c *column) learn(text string) {
	if isMissing(text) {
		return
	}
	c.texts++
	number, unit := readNumber(text)
	c.numbers.add(text, number)
	if n := number.first(); n.Kind == Number {
		if unit != "" {
			c.hasCodes = c.hasCodes || c.numbers.remark != "" && c.numbers.remark != unit
			c.numbers.remark = unit
		}
		if unit == "" && n.Number >= firstSerial && n.Number < lastSerial {
			c.serials++
			c.serial = n
		}
		c.dates.unreadable = text
		return
	}
	c.hasCodes = c.hasCodes || strings.Trim(text, "0123456789") == ""
	date, remark := readDate(text)
	c.dates.add(text, date)
	if remark != "" {
		c.dates.remark = remark
	}
}

// The years 1927 to 2063, as a spreadsheet counts days.
const firstSerial, lastSerial = 10_000, 60_000

// dateHeading matches the name of a column of dates. Nothing else tells a serial number from an amount.
var dateHeading = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`\p{Ll}Date|(?i:(^|\PL)(date(time)?|day|month|timestamp|dob|birth(day|date)|born|created|updated|deadline|fecha|datum|дата|تاریخ)(\PL|$))|日期`)
})

// undecided stands for a convention that nothing settles.
const undecided = -1

// decide picks the column's kind. The file's conventions, decimal and order, apply where its own texts fit both.
func (c *column) decide(t *Table, name string, decimal, order int) {
	c.kind = Text
	kind, own, convention, option := Number, c.numbers, decimal, "decimal (point or comma)"
	if max(c.dates.fits[0], c.dates.fits[1]) > max(own.fits[0], own.fits[1]) {
		kind, own, convention, option = Date, c.dates, order, "date_order (dmy or mdy)"
	}
	switch {
	case own.only[0] != "" && own.only[1] != "" && own.fits[0]+own.fits[1] >= c.texts:
		t.note("Column %q mixes two spellings, as in %q and %q, so it is left as text.", name, own.only[0], own.only[1])
		return
	case 2*max(own.fits[0], own.fits[1]) <= c.texts || c.hasCodes && kind == Number:
		return
	case own.fits[1] > own.fits[0]:
		convention = 1
	case own.fits[0] > own.fits[1] || own.ambiguous == "":
		convention = 0
	case convention == undecided:
		t.note("Column %q is ambiguous: %q can be read in two ways, so it is left as text. Ask if need be, and set %s.", name, own.ambiguous, option)
		return
	case kind == Date || strings.Contains(own.ambiguous, ",") || convention == 1:
		c.kind, c.convention = kind, convention
		t.note("In column %q, %q is read as %s; if that is wrong, set %s.", name, own.ambiguous, c.read(own.ambiguous), option)
	}
	c.kind, c.convention = kind, convention
	if left := c.texts - own.fits[convention]; left > 0 {
		t.note("In column %q, %d of %d values are left as text, such as %.60q.", name, left, c.texts, own.unreadable+own.only[1-convention])
	}
	switch {
	case kind == Number && c.serials == own.fits[convention] && dateHeading().MatchString(name):
		t.note("Column %q may hold dates saved as a spreadsheet's serial numbers, in which %s is %s. They are left as numbers; in SQL, date(column + 2415018.5) converts them.",
			name, c.serial, FromSerial(c.serial.Number))
	case own.remark == "%":
		t.note("Column %q has percentages, given as fractions.", name)
	case own.remark != "" && kind == Number:
		t.note("Column %q is in %s.", name, own.remark)
	case own.remark != "":
		t.note("In column %q, %s.", name, own.remark)
	}
}

func (c *column) read(text string) Cell {
	var both readings
	switch {
	case c.kind == Text:
	case isMissing(text):
		return Cell{}
	case c.kind == Number:
		both, _ = readNumber(text)
	default:
		both, _ = readDate(text)
	}
	if cell := both[c.convention]; cell.Kind != Empty {
		return cell
	}
	return TextCell(text)
}

// commonConvention returns the convention that all columns which show one agree on, or else the fallback.
func commonConvention(columns []column, of func(column) tally, fallback int) int {
	var seen [2]bool
	for _, c := range columns {
		for i, fits := range of(c).fits {
			seen[i] = seen[i] || fits == c.texts && fits > of(c).fits[1-i]
		}
	}
	if seen[0] == seen[1] {
		return fallback
	}
	return slices.Index(seen[:], true)
}
