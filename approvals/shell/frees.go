package shell

import (
	"slices"
	"strings"

	"remora/approvals"
)

// AddsNothing reports whether a command line plainly only looks at, moves or deletes files, so that it needs no room on disk.
func (v Verdict) AddsNothing() bool {
	return len(v.Programs) > 0 && !v.writes && !slices.ContainsFunc(v.Commands, func(command string) bool {
		program, _, _ := strings.Cut(command, " ")
		if program == "find" {
			return strings.Contains(command, " -fprint") || strings.Contains(command, " -fls")
		}
		return !among(program, "rm rmdir unlink mv xargs du df") && Classify(command).Risk > approvals.None
	})
}
