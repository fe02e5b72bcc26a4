package formula

import (
	"cmp"
	"math"
	"regexp"
	"strings"

	"remora/tools/office/sheets"
)

func (v value) isNumeric() bool { return v.Kind == sheets.Number || v.Kind == sheets.Date }

// asNumber converts as arithmetic does.
func (v value) asNumber() (float64, fault) {
	if v.Kind == sheets.Text && v.fault == "" {
		v.Cell = sheets.Guess(v.Text)
		if !v.isNumeric() {
			return 0, badValue
		}
	}
	return v.Serial(), v.fault
}

func (v value) asText() string {
	if v.Kind == sheets.Date {
		return number(v.Serial()).String()
	}
	return v.String()
}

// compare puts numbers before texts before booleans. An empty cell counts as 0, "" or FALSE, to match the other.
func compare(a, b value) int {
	rank := func(v, other value) int {
		return []int{sheets.Number: 0, sheets.Date: 0, sheets.Text: 1, sheets.Bool: 2}[cmp.Or(v.Kind, other.Kind)]
	}
	x, y := a.Serial(), b.Serial()
	if math.Abs(x-y) <= 1e-15*math.Abs(x) {
		x = y
	}
	return cmp.Or(cmp.Compare(rank(a, b), rank(b, a)), cmp.Compare(x, y), cmp.Compare(strings.ToLower(a.Text), strings.ToLower(b.Text)))
}

// applyToGrids goes cell by cell, repeating a single value.
func applyToGrids(operator string, a, b grid) grid {
	if len(a.values) > 1 && len(b.values) > 1 && (len(a.values) != len(b.values) || a.width != b.width) {
		return single(unsupported)
	}
	result := grid{max(a.width, b.width), make([]value, max(len(a.values), len(b.values)))}
	for i := range result.values {
		result.values[i] = apply(operator, a.values[i%len(a.values)], b.values[i%len(b.values)])
	}
	return result
}

func apply(operator string, a, b value) value {
	switch {
	case a.fault != "" || b.fault != "":
		return value{fault: cmp.Or(a.fault, b.fault)}
	case operator == "&":
		return text(a.asText() + b.asText())
	case strings.ContainsAny(operator, "<=>"):
		return boolean(strings.ContainsRune(operator, rune("<=>"[compare(a, b)+1])))
	}
	x, fault1 := a.asNumber()
	y, fault2 := b.asNumber()
	if fault := cmp.Or(fault1, fault2); fault != "" {
		return value{fault: fault}
	}
	switch operator {
	case "*":
		return number(x * y)
	case "^":
		return number(math.Pow(x, y))
	case "/":
		return divide(x, y)
	case "-":
		y = -y
	}
	if (a.Kind == sheets.Date) != (b.Kind == sheets.Date) && x+y > 60 {
		return value{Cell: sheets.FromSerial(x + y)}
	}
	return number(x + y)
}

func divide(x, y float64) value {
	if y == 0 {
		return value{fault: divideByZero}
	}
	return number(x / y)
}

// criterion reads a test such as 5, ">=5" or "No*".
func criterion(wanted value) func(value) bool {
	operator := "="
	if wanted.Kind == sheets.Text {
		rest := strings.TrimLeft(wanted.Text, "<=>")
		operator, wanted.Cell = cmp.Or(wanted.Text[:len(wanted.Text)-len(rest)], operator), sheets.Guess(rest)
	}
	equal := func(v value) bool {
		return (v.Kind == sheets.Empty) == (wanted.Kind == sheets.Empty) && compare(v, wanted) == 0
	}
	if strings.ContainsAny(wanted.Text, "*?") {
		wildcards := strings.NewReplacer(`~\*`, `\*`, `~\?`, `\?`, `\*`, ".*", `\?`, ".")
		pattern := regexp.MustCompile("(?is)^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(wanted.Text, ""))) + "$")
		equal = func(v value) bool { return v.Kind == sheets.Text && pattern.MatchString(v.Text) }
	}
	return func(v value) bool {
		if operator == "=" || operator == "<>" {
			return equal(v) == (operator == "=")
		}
		return v.Kind != sheets.Empty && v.isNumeric() == wanted.isNumeric() && apply(operator, v, wanted).Number != 0
	}
}
