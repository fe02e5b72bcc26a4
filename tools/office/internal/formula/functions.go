package formula

import (
	"cmp"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/tools/office/internal/rich"
	"remora/tools/office/sheets"
)

func call(name string, args []grid) value {
	all := slices.Concat(rich.Map(args, func(arg grid) []value { return arg.values })...)
	if len(args) == 0 || slices.ContainsFunc(all, func(v value) bool { return v.fault == unknown }) {
		return unsupported
	}
	if name == "SUBTOTAL" {
		return aggregate(subtotals[int(all[0].Number)%100], all[1:])
	}
	// Each group returns unsupported for a name that is not its own.
	results := []value{conditional(name, args), lookUp(name, args), aggregate(name, all)}
	if len(all) == len(args) { // no argument is a range
		results = append(results, logicFunction(name, all), textFunction(name, all), mathFunction(name, all))
	}
	for _, result := range results {
		if result.fault != unknown {
			return result
		}
	}
	return unsupported
}

var subtotals = map[int]string{1: "AVERAGE", 2: "COUNT", 3: "COUNTA", 4: "MAX", 5: "MIN", 9: "SUM"}

func firstFault(values []value) fault {
	for _, v := range values {
		if v.fault != "" {
			return v.fault
		}
	}
	return ""
}

func aggregate(name string, values []value) value {
	var numbers []float64
	sum, filled, truths, dates := 0.0, 0, 0, 0
	for _, v := range values {
		if v.isNumeric() {
			numbers = append(numbers, v.Serial())
			sum += v.Serial()
		}
		filled += int(boolean(v.Kind != sheets.Empty).Number)
		truths += int(boolean(v.Number != 0).Number)
		dates += int(boolean(v.Kind == sheets.Date).Number)
	}
	count, product, squares := float64(len(numbers)), 1.0, 0.0
	for _, n := range numbers {
		product *= n
		squares += (n - sum/count) * (n - sum/count)
	}
	slices.Sort(numbers)
	if len(numbers) == 0 {
		numbers, product = []float64{0}, 0
	}
	last := len(numbers) - 1
	result, ok := map[string]value{
		"SUM": number(sum), "AVERAGE": divide(sum, count), "MIN": number(numbers[0]), "MAX": number(numbers[last]), "PRODUCT": number(product),
		"COUNT": number(count), "COUNTA": number(float64(filled)), "COUNTBLANK": number(float64(len(values) - filled)),
		"MEDIAN": number((numbers[last/2] + numbers[(last+1)/2]) / 2), "STDEV": number(math.Sqrt(squares / (count - 1))), "STDEV.P": number(math.Sqrt(squares / count)),
		"AND": boolean(truths == filled), "OR": boolean(truths > 0),
	}[strings.TrimSuffix(name, ".S")]
	switch fault := firstFault(values); {
	case !ok:
		return unsupported
	case fault != "" && !strings.HasPrefix(name, "COUNT"):
		return value{fault: fault}
	case dates == len(numbers) && (name == "MIN" || name == "MAX"):
		result.Cell = sheets.FromSerial(result.Number)
	}
	return result
}

// conditional is SUMIF, COUNTIFS and the like, and SUMPRODUCT.
func conditional(name string, args []grid) value {
	if name == "SUMPRODUCT" {
		product := single(number(1))
		for _, arg := range args {
			for i, v := range arg.values {
				if !v.isNumeric() && v.fault == "" {
					arg.values[i] = number(0)
				}
			}
			product = applyToGrids("*", product, arg)
		}
		return aggregate("SUM", product.values)
	}
	kind, plural, found := strings.Cut(name, "IF")
	over, tests := args[0], args
	switch {
	case !found || kind == "" || len(args) < 2:
		return unsupported
	case kind == "COUNT":
	case plural == "S":
		tests = args[1:]
	case len(args) == 3:
		over, tests = args[2], args[:2]
	}
	failed := make([]bool, len(over.values))
	for pair := range slices.Chunk(tests, 2) {
		if len(pair) < 2 || len(pair[0].values) != len(failed) || len(pair[1].values) > 1 {
			return unsupported
		}
		passes := criterion(pair[1].values[0])
		for i, v := range pair[0].values {
			failed[i] = failed[i] || !passes(v)
		}
	}
	var chosen []value
	for i, v := range over.values {
		if !failed[i] {
			chosen = append(chosen, v)
		}
	}
	if kind == "COUNT" {
		return number(float64(len(chosen)))
	}
	return aggregate(kind, chosen)
}

// find returns the index of a value or, unless exact, of the last one that is not greater.
func find(wanted value, among []value, exact bool) (index int) {
	if exact && wanted.Kind == sheets.Text && strings.ContainsAny(wanted.Text, "*?") {
		return slices.IndexFunc(among, criterion(text("="+wanted.Text)))
	}
	index = -1
	for i, v := range among {
		if order := compare(v, wanted); v.Kind != sheets.Empty && v.isNumeric() == wanted.isNumeric() && (order == 0 || order < 0 && !exact) {
			if exact {
				return i
			}
			index = i
		}
	}
	return index
}

func valueAt(values []value, index int) value {
	if index < 0 || index >= len(values) {
		return value{fault: notFound}
	}
	return values[index]
}

func lookUp(name string, args []grid) value {
	if len(args) < 2 {
		return unsupported
	}
	arg := func(i, fallback int) int {
		if i < len(args) {
			return int(args[i].values[0].Number)
		}
		return fallback
	}
	wanted, among := args[0].values[0], args[1]
	switch {
	case name == "VLOOKUP" && arg(2, 0) >= 1 && arg(2, 0) <= among.width:
		var keys, results []value
		for row := range slices.Chunk(among.values, among.width) {
			keys, results = append(keys, row[0]), append(results, row[arg(2, 0)-1])
		}
		return valueAt(results, find(wanted, keys, arg(3, 1) == 0))
	case name == "XLOOKUP" && len(args) >= 3 && len(args) <= 4 && len(args[2].values) == len(among.values):
		index := find(wanted, among.values, true)
		if index < 0 && len(args) == 4 {
			return args[3].values[0]
		}
		return valueAt(args[2].values, index)
	case name == "MATCH" && arg(2, 1) >= 0:
		if index := find(wanted, among.values, arg(2, 1) == 0); index >= 0 {
			return number(float64(index + 1))
		}
		return value{fault: notFound}
	case name == "INDEX" && firstFault(among.values) != "":
		return among.values[0]
	case name == "INDEX" && len(args) == 2:
		return valueAt(args[0].values, arg(1, 0)-1)
	case name == "INDEX" && arg(1, 0) > 0 && arg(2, 0) > 0 && arg(2, 0) <= args[0].width:
		return valueAt(args[0].values, (arg(1, 0)-1)*args[0].width+arg(2, 0)-1)
	case name == "RANK" || name == "RANK.EQ":
		beats := criterion(text(map[bool]string{true: ">", false: "<"}[arg(2, 0) == 0] + wanted.asText()))
		return number(float64(1 + len(slices.DeleteFunc(slices.Clone(among.values), func(v value) bool { return !beats(v) }))))
	}
	return unsupported
}

func logicFunction(name string, args []value) value {
	first := args[0]
	switch {
	case name == "ISBLANK" || name == "ISNUMBER" || name == "ISERROR":
		return boolean(map[string]bool{"ISBLANK": first == value{}, "ISNUMBER": first.isNumeric(), "ISERROR": first.fault != ""}[name])
	case name == "NOT":
		return apply("=", value{Cell: boolean(first.Number != 0).Cell, fault: first.fault}, boolean(false))
	case len(args) < 2:
	case name == "IFERROR" && first.fault != "", name == "IFNA" && first.fault == notFound:
		return args[1]
	case name == "IFERROR" || name == "IFNA":
		return first
	case name == "IF" || name == "IFS":
		for ; len(args) > 1; args = args[2:] {
			if n, fault := args[0].asNumber(); fault != "" {
				return value{fault: fault}
			} else if n != 0 {
				return args[1]
			}
		}
		if name == "IF" {
			args = append(args, boolean(false))
		}
		return valueAt(args, 0)
	}
	return unsupported
}

func textFunction(name string, args []value) value {
	joined := strings.Join(rich.Map(args, value.asText), "")
	first := args[0].asText()
	letters, count := []rune(first), 1
	if len(args) > 1 {
		count = int(args[1].Number)
	}
	count = min(max(count, 0), len(letters))
	result, ok := map[string]value{
		"CONCAT": text(joined), "UPPER": text(strings.ToUpper(first)), "LOWER": text(strings.ToLower(first)), "LEN": number(float64(len(letters))),
		"TRIM": text(strings.Join(strings.Fields(first), " ")), "LEFT": text(string(letters[:count])), "RIGHT": text(string(letters[len(letters)-count:])),
	}[strings.TrimSuffix(name, "ENATE")]
	if !ok {
		return unsupported
	}
	result.fault = cmp.Or(firstFault(args), result.fault)
	return result
}

func mathFunction(name string, args []value) value {
	var n [5]float64
	var fault fault
	for i, arg := range args[:min(len(args), len(n))] {
		x, own := arg.asNumber()
		n[i], fault = x, cmp.Or(fault, own)
	}
	round := func(whole func(float64) float64) value {
		scale := math.Pow(10, math.Trunc(n[1]))
		// At 15 digits, 1.005 is halfway, as it is in a spreadsheet.
		scaled, _ := strconv.ParseFloat(strconv.FormatFloat(math.Abs(n[0])*scale, 'g', 15, 64), 64)
		return number(math.Copysign(whole(scaled), n[0]) / scale)
	}
	day := sheets.FromSerial(n[0]).Time
	quotient := divide(n[0], n[1])
	quotient.Number = math.Floor(quotient.Number)
	payment := divide(-(n[2] + n[3]), n[1])
	if n[0] != 0 {
		growth := math.Pow(1+n[0], n[1])
		payment = divide(-n[0]*(n[2]*growth+n[3]), (1+n[0]*n[4])*(growth-1))
	}
	result, ok := map[string]value{
		"ROUND": round(math.Round), "ROUNDUP": round(math.Ceil), "ROUNDDOWN": round(math.Floor), "TRUNC": round(math.Floor), "INT": number(math.Floor(n[0])),
		"ABS": number(math.Abs(n[0])), "SQRT": number(math.Sqrt(n[0])), "POWER": number(math.Pow(n[0], n[1])), "EXP": number(math.Exp(n[0])), "LN": number(math.Log(n[0])),
		"MOD": apply("-", number(n[0]), apply("*", number(n[1]), quotient)), "PMT": payment, "DAYS": number(math.Floor(n[0]) - math.Floor(n[1])),
		"YEAR": number(float64(day.Year())), "MONTH": number(float64(day.Month())), "DAY": number(float64(day.Day())),
		"DATE": {Cell: sheets.Cell{Kind: sheets.Date, Time: time.Date(int(n[0]), time.Month(n[1]), int(n[2]), 0, 0, 0, 0, time.UTC)}},
	}[name]
	if !ok {
		return unsupported
	}
	result.fault = cmp.Or(fault, result.fault)
	return result
}
