package office

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"remora/tools/office/internal/formula"
	"remora/tools/office/internal/rich"
	"remora/tools/office/sheets"
)

// draft is a sheet whose formulas are yet to be computed. Its rows include the header and the totals.
type draft struct {
	formula.Sheet
	formats []string
	totals  bool
}

// column finds a column by its heading or its letter.
func (d *draft) column(name string) (int, error) {
	index := slices.IndexFunc(d.Rows[0], func(c sheets.Cell) bool { return strings.EqualFold(c.String(), name) })
	if letter := sheets.ColumnIndex(name); index < 0 && letter >= 0 && letter < len(d.Rows[0]) && sheets.ColumnName(letter) == name {
		index = letter
	}
	if index < 0 {
		return 0, fmt.Errorf("there is no column %q", name)
	}
	return index, nil
}

func (d *draft) setFormats(given json.RawMessage) error {
	var byName map[string]string
	if len(given) > 0 && json.Unmarshal(given, &d.formats) != nil && json.Unmarshal(given, &byName) != nil {
		return errors.New("numberFormats must be strings")
	}
	d.formats = append(d.formats, make([]string, len(d.Rows[0]))...)
	for name, format := range byName {
		column, err := d.column(name)
		if err != nil {
			return err
		}
		d.formats[column] = format
	}
	for _, format := range d.formats {
		if format != "" && !strings.EqualFold(format, "General") && !looksLikeFormat(format) {
			return fmt.Errorf("%q is not an Excel number format, such as #,##0.00 or 0%% or yyyy-mm-dd", format)
		}
	}
	return nil
}

func looksLikeFormat(format string) bool {
	lower := strings.ToLower(format)
	return strings.Count(format, `"`)%2 == 0 && strings.Count(format, "[") == strings.Count(format, "]") &&
		(strings.ContainsAny(format, "0#?@") || strings.Contains(lower, "yy") || strings.Contains(lower, "mm") || strings.Contains(lower, "dd"))
}

// summable leaves out columns whose sum means nothing.
func (d *draft) summable(column int) bool {
	heading := strings.ToLower(d.Rows[0][column].String())
	if column == 0 && len(d.Rows[0]) > 1 || strings.Contains(d.formats[column]+heading, "%") || heading == "year" || heading == "id" || strings.HasSuffix(heading, "_id") {
		return false
	}
	return slices.ContainsFunc(d.Rows[1:], func(row []sheets.Cell) bool { return row[column].Kind == sheets.Number || row[column].Formula != "" })
}

func (d *draft) addTotals(given json.RawMessage) error {
	var names []string
	all := string(given) == "true"
	_ = json.Unmarshal(given, &names)
	if !all && len(names) == 0 || len(d.Rows) < 2 { // false and null name none
		return nil
	}
	totals := make([]sheets.Cell, len(d.Rows[0]))
	totals[0] = sheets.Cell{Kind: sheets.Text, Text: totalLabel(d.text())}
	sum := func(column int) {
		totals[column] = sheets.Cell{Formula: fmt.Sprintf("SUM(%s2:%[1]s%d)", sheets.ColumnName(column), len(d.Rows))}
	}
	for column := range totals {
		if all && d.summable(column) {
			sum(column)
		}
	}
	for _, name := range names {
		column, err := d.column(name)
		if err != nil {
			return err
		}
		sum(column)
	}
	d.Rows, d.totals = append(d.Rows, totals), true
	return nil
}

// totalLabel follows the header's script, since a sheet need not be in the chat's language.
func totalLabel(header string) string {
	for _, r := range header {
		switch {
		case r >= 0x400 && r <= 0x4ff:
			return "Итого"
		case r >= 0x4e00 && r <= 0x9fff:
			return "合计"
		case r >= 0x590 && r <= 0x6ff:
			return map[string]string{"fa-IR": "جمع", "ar-SA": "المجموع", "he-IL": "סה״כ"}[rich.Language(header)]
		}
	}
	return "Total"
}

// text returns the header's words.
func (d *draft) text() (header string) {
	for _, cell := range d.Rows[0] {
		header += cell.Text
	}
	return header
}

func (d *draft) finish(rtl *bool) sheets.Sheet {
	sheet, rows := sheets.Sheet{Name: d.Name, Formats: d.formats, RTL: direction(rtl, d.text())}, d.Rows[1:]
	for _, cell := range d.Rows[0] {
		sheet.Columns = append(sheet.Columns, cell.String())
	}
	if d.totals {
		rows, sheet.Totals = rows[:len(rows)-1], rows[len(rows)-1]
		for column, total := range sheet.Totals {
			// Formulas may have turned out to give texts or dates.
			if total.Kind == sheets.Number && !slices.ContainsFunc(rows, func(row []sheets.Cell) bool { return row[column].Kind == sheets.Number }) {
				sheet.Totals[column] = sheets.Cell{}
			}
		}
	}
	sheet.Rows = func(yield func([]sheets.Cell, error) bool) {
		for _, row := range rows {
			if !yield(row, nil) {
				return
			}
		}
	}
	return sheet
}
