// Package sheets reads xlsx and CSV files as people save them, a row at a time, and writes xlsx.
package sheets

import (
	"math"
	"strconv"
	"strings"
	"time"
)

// Kind is what a cell holds.
type Kind uint8

// The kinds of cell.
const (
	Empty Kind = iota
	Text
	Number
	Bool
	Date
)

// Cell is a typed value.
type Cell struct {
	Kind Kind
	Text string
	// Number is also a Bool's 0 or 1.
	Number float64
	// Time is a Date's wall clock, in UTC.
	Time time.Time
	// Formula, without its "=", is written with the value as its cached result. Text never becomes one.
	Formula string
}

// TextCell returns a cell that holds a text as it is.
func TextCell(text string) Cell { return Cell{Kind: Text, Text: text} }

// String spells a value one way, whatever the file did: 1234.5, 2024-01-31, 2024-01-31 09:30:00, TRUE.
func (c Cell) String() string {
	switch c.Kind {
	case Number:
		if c.Number != math.Trunc(c.Number) {
			// Spreadsheets show 15 digits, which hides binary fractions' noise.
			c.Number, _ = strconv.ParseFloat(strconv.FormatFloat(c.Number, 'g', 15, 64), 64)
		}
		return strconv.FormatFloat(c.Number, 'f', -1, 64)
	case Bool:
		return strings.ToUpper(strconv.FormatBool(c.Number != 0))
	case Date:
		return strings.TrimSuffix(c.Time.Format("2006-01-02 15:04:05.999"), " 00:00:00")
	}
	return c.Text
}

// epoch is day zero of serial dates from March 1900 on.
var epoch = time.Date(1899, 12, 30, 0, 0, 0, 0, time.UTC)

const dayMillis = 24 * 60 * 60 * 1000

// Serial returns a value as a spreadsheet counts it: a date in days.
func (c Cell) Serial() float64 {
	if c.Kind != Date {
		return c.Number
	}
	_, offset := c.Time.Zone()
	return float64(c.Time.UnixMilli()+int64(offset)*1000-epoch.UnixMilli()) / dayMillis
}

// FromSerial is the reverse of Serial for a date.
func FromSerial(days float64) Cell {
	return Cell{Kind: Date, Time: time.UnixMilli(epoch.UnixMilli() + int64(math.Round(days*dayMillis))).UTC()}
}

// ColumnName returns a column's letters: A for 0.
func ColumnName(index int) string {
	if index < 26 {
		return string(rune('A' + index))
	}
	return ColumnName(index/26-1) + ColumnName(index%26)
}

// ColumnIndex returns the column of a reference such as C7, or -1.
func ColumnIndex(reference string) int {
	index := 0
	for i := 0; i < min(len(reference), 4) && 'A' <= reference[i] && reference[i] <= 'Z'; i++ {
		index = index*26 + int(reference[i]-'A') + 1
	}
	return index - 1
}
