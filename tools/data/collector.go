package data

import (
	"errors"
	"fmt"

	"remora/tools/data/database"
)

// collector keeps a result's first rows to show, and streams all of it to an export once they are too many.
type collector struct {
	shown              database.Table
	export             *export
	limit, count, size int
	always             bool
	exporting, capped  bool
}

func (c *collector) Columns(names []string) error {
	c.shown.Names, c.exporting = names, c.always
	if c.exporting {
		return c.export.Columns(names)
	}
	return nil
}

func (c *collector) Row(cells []database.Cell) error {
	c.capped = c.count == c.limit || c.size > largestBytes
	if c.capped {
		return database.ErrEnough
	}
	c.count++
	for _, cell := range cells {
		c.size += len(cell.Text)
	}
	if c.shown.Row(cells) != nil && !c.exporting {
		c.exporting = true
		err := c.export.Columns(c.shown.Names)
		for _, row := range c.shown.Rows {
			err = errors.Join(err, c.export.Row(row))
		}
		if err != nil {
			return err
		}
	}
	if c.exporting {
		return c.export.Row(cells)
	}
	return nil
}

func (c *collector) notes() []string {
	if !c.capped {
		return nil
	}
	return []string{fmt.Sprintf("The result was cut at %d rows: there are more. Aggregate, or raise max_rows.", c.count)}
}
