// Package doctor is what any part needs to add a line to `remora doctor`.
package doctor

import "context"

// Check is one line. Its error says how to mend the fault.
type Check struct {
	Name string
	Run  func(context.Context) (found string, err error)
}

// Note is a check's error for something that the bot can do without.
type Note string

func (n Note) Error() string { return string(n) }
