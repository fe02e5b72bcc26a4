package data

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"remora/tools"
	"remora/tools/data/database"
)

func (s *service) inspectSchemaTool() *tools.Tool {
	return tools.New(tools.Spec[target]{
		Name: "inspect_schema", Capability: capability, Repeatable: true,
		Description: "List the tables, columns and types of a database or a data file.",
		Run:         s.inspectSchema,
	})
}

func (s *service) inspectSchema(ctx context.Context, env *tools.Env, in target) (tools.Result, error) {
	db, notes, err := s.open(ctx, env, in)
	if err != nil {
		return tools.Result{}, err
	}
	relations, more, err := database.Schema(ctx, db)
	if more {
		notes = append(notes, "There are more; query the database's own catalogue for them.")
	}
	text := fmt.Sprintf("%s, %d tables\n%s", db.Dialect(), len(relations), describeSchema(relations))
	return tools.Result{Text: withNotes(text, notes)}, err
}

func describeSchema(relations []database.Relation) string {
	var lines []string
	for _, relation := range relations {
		var columns []string
		for _, c := range relation.Columns {
			name := c.Name
			if strings.ContainsAny(name, " ,.-()%/") {
				name = `"` + name + `"`
			}
			columns = append(columns, strings.TrimSpace(name+" "+cmp.Or(c.Type, "ANY")+" "+c.Keys))
		}
		lines = append(lines, fmt.Sprintf("%s(%s)", relation, strings.Join(columns, ", ")))
	}
	return strings.Join(lines, "\n")
}
