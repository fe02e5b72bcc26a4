package data

import (
	"bytes"
	"cmp"
	"context"
	_ "embed" // for the script
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"remora/tools"
	"remora/tools/data/kernel"
)

// chartScript goes into a notebook's cell whole, so that the notebook runs in any Jupyter.
//
//go:embed chart.py
var chartScript string

// chart says how to draw a table.
type chart struct {
	Type  string   `json:"type" enum:"bar,barh,line,area,scatter,pie,doughnut,histogram"`
	Title string   `json:"title,omitempty" max:"200"`
	X     string   `json:"x,omitempty" jsonschema:"the column of labels"`
	Y     []string `json:"y,omitempty" jsonschema:"the columns to draw; by default all numbers"`
}

// code returns Python that draws the table which an expression gives.
func (c chart) code(table string) string {
	var columns []string
	for _, name := range c.Y {
		columns = append(columns, kernel.Literal(name))
	}
	return fmt.Sprintf("%s\n\n_chart(%s, %s, %s, %s, [%s])",
		chartScript, table, kernel.Literal(c.Type), kernel.Literal(c.Title), kernel.Literal(c.X), strings.Join(columns, ", "))
}

// draw runs what chart.code returned, and gives the PNG with the reply. Set live if the code reads one of the chat's variables.
func (s *service) draw(ctx context.Context, env *tools.Env, code string, live bool) (kernel.Reply, []byte, error) {
	reply, err := s.evaluate(ctx, env, kernel.Call{Code: code, MustBeRunning: live, Isolated: !live && noSandbox(env)})
	for _, out := range reply.Outputs {
		if picture := out.Picture(); picture != nil {
			return reply, picture, err
		}
	}
	return reply, nil, cmp.Or(err, errors.New("no picture was drawn"))
}

// literalTable returns a Python expression for data in any of the shapes that models send.
func literalTable(data json.RawMessage) string {
	var text string
	if json.Unmarshal(data, &text) == nil {
		data = json.RawMessage(text)
	}
	var named struct {
		Labels   json.RawMessage
		Series   []json.RawMessage
		Datasets []json.RawMessage
	}
	var rows [][]json.RawMessage
	var pairs map[string]float64
	var compact bytes.Buffer
	_ = json.Compact(&compact, data)
	build := "pd.DataFrame(d)" // records, or columns
	switch {
	case json.Unmarshal(data, &named) == nil && named.Labels != nil && len(named.Series)+len(named.Datasets) > 0:
		build = `pd.DataFrame({" ": d["labels"], **{s.get("name") or s.get("label") or str(i + 1): s.get("values") or s.get("data") ` +
			`for i, s in enumerate(d.get("series") or d["datasets"])}})`
	case json.Unmarshal(data, &rows) == nil:
		build = `pd.DataFrame(d[1:], columns=d[0]) if d and all(isinstance(c, str) for c in d[0]) else pd.DataFrame(d)`
	case json.Unmarshal(data, &pairs) == nil:
		build = `pd.DataFrame({"": list(d), " ": list(d.values())})`
	}
	return fmt.Sprintf(`(lambda pd, d: %s)(__import__("pandas"), __import__("json").loads(%s))`, build, kernel.Literal(cmp.Or(compact.String(), text)))
}
