package office

import (
	"encoding/json"
	"strings"

	"remora/tools/office/internal/rich"
	"remora/tools/office/sheets"
)

// grid is rows of JSON strings, numbers, booleans and nulls.
type grid [][]json.RawMessage

func cellOf(raw json.RawMessage) sheets.Cell {
	var cell sheets.Cell
	switch {
	case string(raw) == "true":
		cell.Kind, cell.Number = sheets.Bool, 1
	case string(raw) == "false":
		cell.Kind = sheets.Bool
	case string(raw) == "null" || string(raw) == `""`:
	case json.Unmarshal(raw, &cell.Number) == nil:
		cell.Kind = sheets.Number
	case json.Unmarshal(raw, &cell.Text) == nil:
		cell.Kind = sheets.Text
	}
	return cell
}

func (g grid) lines() [][]rich.Line { return rich.MapCells(rich.Pad(g), cellLine) }

// cellLine reads Markdown only in a cell that is bold as a whole, so that data such as 2*3*4 stays as it is.
func cellLine(raw json.RawMessage) rich.Line {
	text := cellOf(raw).String()
	if strings.HasPrefix(text, "**") && strings.HasSuffix(text, "**") {
		return rich.Inline(text)
	}
	return rich.Plain(text)
}

// listItems makes a list, nested by leading spaces. A bullet at the start of a text is dropped.
func listItems(texts []string, ordered bool) (blocks []rich.Block) {
	lists := []*rich.List{{Ordered: ordered, Start: 1}, {}}
	for _, text := range texts {
		bare := strings.TrimLeft(text, " \t")
		depth := len(strings.ReplaceAll(text[:len(text)-len(bare)], "\t", "  ")) / 2
		for _, bullet := range []string{"- ", "* ", "• "} {
			bare = strings.TrimPrefix(bare, bullet)
		}
		if bare != "" {
			blocks = append(blocks, rich.Block{Kind: rich.Item, Level: depth + 1, List: lists[min(depth, 1)], Line: rich.Inline(bare)})
		}
	}
	return blocks
}
