package data

import (
	"strings"

	"remora/internal/chat"
	"remora/tools/data/database"
)

const longestCell = 300 // characters

var inCell = strings.NewReplacer("|", `\|`, "\r", "", "\n", " ")

// markdown lays a result out for the model.
func markdown(table database.Table) string {
	var b strings.Builder
	line := func(text func(column int) string) {
		for i := range table.Names {
			b.WriteString("| " + inCell.Replace(chat.Clip(text(i), longestCell)) + " ")
		}
		b.WriteString("|\n")
	}
	line(func(i int) string { return table.Names[i] })
	line(func(int) string { return "---" })
	for _, row := range table.Rows {
		line(func(i int) string {
			if row[i].Null {
				return "NULL"
			}
			return row[i].Text
		})
	}
	return strings.TrimSuffix(b.String(), "\n")
}
