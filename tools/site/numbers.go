package site

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"remora/internal/chat"
	"remora/internal/digits"
)

// price is an amount for the browser to format or, failing that, words such as "on request".
type price struct {
	Amount *float64
	Text   string
}

const currencySign = `(\p{Sc}|[A-Z]{3}|تومان|ریال|руб\.?|元)?`

var (
	writtenAmount = regexp.MustCompile(`^` + currencySign + `(-?\d[\d.,]*)` + currencySign + `$`)
	grouped       = regexp.MustCompile(`^-?[1-9]\d{0,2}((,\d{3})+(\.\d+)?|(\.\d{3})+(,\d+)?)$`)
)

// plainDigits writes Persian and Arabic numbers as Latin ones, without spaces.
func plainDigits(r rune) rune {
	if strings.ContainsRune(" \u00a0\u202f٬،", r) {
		return -1
	}
	return digits.ASCII(r)
}

// amount reads a JSON number, or one written as people do: "$1,200", "4,50 €", "۱۲۰٬۰۰۰".
func (b *builder) amount(raw json.RawMessage) (value float64, currency string, ok bool) {
	if json.Unmarshal(raw, &value) == nil {
		return value, "", true
	}
	parts := writtenAmount.FindStringSubmatch(strings.Map(plainDigits, textOf(raw)))
	if parts == nil {
		return 0, "", false
	}
	digits := parts[2]
	// Whether 1.200 is over a thousand depends on the language.
	fraction := strings.Count(digits, ".") == 1 && !strings.Contains(digits, ",") && slices.Contains([]string{"en", "zh"}, b.site.base())
	if grouped.MatchString(digits) && !fraction {
		digits = strings.ReplaceAll(digits, string(digits[strings.IndexAny(digits, ".,")]), "")
	}
	value, err := strconv.ParseFloat(strings.Replace(digits, ",", ".", 1), 64)
	return value, cmp.Or(parts[1], parts[3]), err == nil
}

func (b *builder) readPrice(f fields) price {
	raw := f.take("price cost amount", nil)
	value, currency, ok := b.amount(raw)
	if !ok || value < 0 {
		return price{Text: textOf(raw)}
	}
	b.site.Currency = cmp.Or(b.site.Currency, currency)
	return price{Amount: &value}
}

type chart struct {
	Title string
	Bars  []bar
}

type bar struct {
	Label string
	Value float64
	// Share is its length, as a percentage of the longest.
	Share int
}

func (b *builder) readChart(section fields) chart {
	f := object(section.take("chart", nil), "values")
	c := chart{Title: f.text("title label name")}
	labels := texts(f.list("labels"))
	var most float64
	for i, raw := range f.list("values data items points") {
		point := object(raw, "value")
		given := point.take("value y", nil)
		value, _, ok := b.amount(given)
		if !ok {
			b.note("The chart leaves out %q, which is not a number.", chat.Clip(textOf(given), 40))
			continue
		}
		label := point.text("label name x")
		if i < len(labels) {
			label = labels[i]
		}
		c.Bars = append(c.Bars, bar{Label: label, Value: value})
		most = max(most, value, -value)
	}
	for i, each := range c.Bars {
		c.Bars[i].Share = int(max(each.Value, -each.Value) / cmp.Or(most, 1) * 100)
	}
	b.noteUnused(f, "the chart")
	return c
}

type table struct {
	Title   string
	Columns []string
	Rows    [][]string
}

func readTable(f fields) (t table) {
	if f.has("table") {
		f = object(f.take("table", nil), "rows")
		t.Title = f.text("title")
	}
	t.Columns = texts(f.list("columns headers head"))
	for _, raw := range f.list("rows data") {
		keys, cells := inOrder(raw)
		if keys == nil {
			t.Rows = append(t.Rows, texts(listOf(raw)))
			continue
		}
		if t.Columns == nil {
			t.Columns = keys
		}
		if named := object(raw, ""); slices.ContainsFunc(t.Columns, func(column string) bool { return named[normalizeKey(column)] != nil }) {
			cells = nil
			for _, column := range t.Columns {
				cells = append(cells, textOf(named[normalizeKey(column)]))
			}
		}
		t.Rows = append(t.Rows, cells)
	}
	return t
}

// inOrder returns an object's keys and values as they were written.
func inOrder(raw json.RawMessage) (keys, values []string) {
	in := json.NewDecoder(strings.NewReader(string(raw)))
	if open, _ := in.Token(); open != json.Delim('{') {
		return nil, nil
	}
	for in.More() {
		key, _ := in.Token()
		var value json.RawMessage
		if in.Decode(&value) != nil {
			break
		}
		name, _ := key.(string)
		keys, values = append(keys, name), append(values, textOf(value))
	}
	return keys, values
}
