package formula

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"remora/tools/office/sheets"
)

var (
	tokenPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`"(?:[^"]|"")*"|(?:'(?:[^']|'')+'|[\pL\pN_.\x{200c}]+)!|\$?\d+:\$?\d+|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|[A-Za-z_$][\w.$]*(?:\(|:[A-Za-z$][\w$]*)?|<[=>]|>=|\S`)
	})
	referencePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Z]{0,3})([1-9]\d{0,6})?(?::([A-Z]{0,3})([1-9]\d{0,6})?)?$`)
	})
	// precedence lists the operators from the loosest.
	precedence = [][]string{{"=", "<>", "<", ">", "<=", ">="}, {"&"}, {"+", "-"}, {"*", "/"}, {"^"}}
)

// prefixedFunctions lists the functions that are saved with a prefix, without which Excel does not know them.
const prefixedFunctions = " CONCAT DAYS IFNA IFS MAXIFS MINIFS RANK.EQ STDEV.S STDEV.P VAR.S VAR.P SWITCH TEXTJOIN XLOOKUP XMATCH XOR UNIQUE ISOWEEKNUM PERCENTILE.INC QUARTILE.INC "

// arities are the least and most arguments of functions that are often miscalled. Excel calls such a file damaged.
var arities = map[string][2]int{
	"SUM": {1, 255}, "IF": {2, 3}, "IFERROR": {2, 2}, "ROUND": {2, 2}, "ROUNDUP": {2, 2}, "ROUNDDOWN": {2, 2}, "CEILING": {2, 2}, "FLOOR": {2, 2},
	"SUMIF": {2, 3}, "COUNTIF": {2, 2}, "AVERAGEIF": {2, 3}, "VLOOKUP": {3, 4}, "TEXT": {2, 2}, "DATE": {3, 3}, "PMT": {3, 5},
}

// parser computes a formula as it reads it, and rewrites its tokens to the spelling that the file needs.
type parser struct {
	*book
	sheet       int
	tokens      []string
	next, depth int
	err         error
}

func (p *parser) peek() string {
	if p.next < len(p.tokens) && p.err == nil {
		return p.tokens[p.next]
	}
	return ""
}

func (p *parser) take() string {
	token := p.peek()
	p.next++
	return token
}

func (p *parser) fail(err error) grid {
	p.err = cmp.Or(p.err, err)
	return single(unsupported)
}

func unexpected(token string) error {
	if token == "" {
		return errors.New("it ends too soon")
	}
	return fmt.Errorf("%q is unexpected (use English names, commas and A1 references; no names or {arrays})", token)
}

func (p *parser) formula() value {
	result := p.expression(0)
	if token := p.peek(); token != "" {
		p.fail(unexpected(token))
	}
	if len(result.values) > 1 {
		return unsupported
	}
	return result.values[0]
}

func (p *parser) expression(level int) grid {
	if level == len(precedence) {
		result := p.operand()
		for ; p.peek() == "%"; p.next++ {
			result = applyToGrids("/", result, single(number(100)))
		}
		return result
	}
	result := p.expression(level + 1)
	for slices.Contains(precedence[level], p.peek()) {
		result = applyToGrids(p.take(), result, p.expression(level+1))
	}
	return result
}

func (p *parser) operand() grid {
	defer func() { p.depth-- }()
	p.depth++
	if p.depth > 64 {
		return p.fail(errors.New("it is nested over 64 deep"))
	}
	token := p.take()
	upper := strings.ToUpper(token)
	switch n, err := strconv.ParseFloat(token, 64); {
	case err == nil && token[0] <= '9':
		return single(number(n))
	case token == "-" || token == "+":
		return applyToGrids(token, single(number(0)), p.operand())
	case token == "(":
		inner := p.expression(0)
		if token := p.take(); token != ")" {
			return p.fail(unexpected(token))
		}
		return inner
	case len(token) > 1 && token[0] == '"':
		return single(text(strings.ReplaceAll(token[1:len(token)-1], `""`, `"`)))
	case upper == "TRUE" || upper == "FALSE":
		return single(boolean(upper == "TRUE"))
	case strings.HasSuffix(token, "("):
		name := strings.TrimPrefix(strings.TrimSuffix(upper, "("), "_XLFN.")
		p.tokens[p.next-1] = name + "("
		if strings.Contains(prefixedFunctions, " "+name+" ") {
			p.tokens[p.next-1] = "_xlfn." + name + "("
		}
		args := p.arguments()
		if count := arities[name]; count[1] > 0 && (len(args) < count[0] || len(args) > count[1]) {
			return p.fail(fmt.Errorf("%s cannot take %d arguments", name, len(args)))
		}
		return single(call(name, args))
	case strings.HasSuffix(token, "!"):
		name := strings.ReplaceAll(strings.Trim(token[:len(token)-1], "'"), "''", "'")
		sheet := slices.IndexFunc(p.sheets, func(s Sheet) bool { return strings.EqualFold(s.Name, name) })
		if sheet < 0 {
			return p.fail(fmt.Errorf("there is no sheet %q", name))
		}
		return p.reference(sheet, p.take())
	}
	return p.reference(p.sheet, token)
}

func (p *parser) arguments() (args []grid) {
	if p.peek() == ")" {
		p.next++
		return nil
	}
	for {
		if token := p.peek(); token == "," || token == ")" {
			args = append(args, single(value{}))
		} else {
			args = append(args, p.expression(0))
		}
		if token := p.take(); token == ")" {
			return args
		} else if token != "," {
			return append(args, p.fail(unexpected(token)))
		}
	}
}

func (p *parser) reference(sheet int, token string) grid {
	m := referencePattern().FindStringSubmatch(strings.ToUpper(strings.ReplaceAll(token, "$", "")))
	if m != nil && !strings.Contains(token, ":") && m[1] != "" && m[2] != "" {
		m[3], m[4] = m[1], m[2]
	}
	if m == nil || m[3]+m[4] == "" || (m[1] == "") != (m[3] == "") || (m[2] == "") != (m[4] == "") {
		return p.fail(unexpected(token))
	}
	p.tokens[p.next-1] = strings.ToUpper(token)
	rows := p.sheets[sheet].Rows
	top, _ := strconv.Atoi(cmp.Or(m[2], "1"))
	bottom, _ := strconv.Atoi(cmp.Or(m[4], strconv.Itoa(len(rows))))
	left, right := max(sheets.ColumnIndex(m[1]), 0), sheets.ColumnIndex(cmp.Or(m[3], sheets.ColumnName(len(rows[0]))))
	top, bottom, left, right = min(top, bottom), max(top, bottom), min(left, right), max(left, right)
	const mostCells = 300_000
	result := grid{width: right - left + 1}
	if result.width*(bottom-top+1) > mostCells {
		return single(unsupported)
	}
	for row := top - 1; row < bottom; row++ {
		for column := left; column <= right; column++ {
			result.values = append(result.values, p.value(address{sheet, row, column}))
		}
	}
	return result
}
