package agent

import (
	"crypto/sha256"
	"fmt"
	"strings"

	"remora/store"
)

const (
	// A run is looping once a round of calls has had the same results this often among the latest,
	sameResults = 4
	// or all the latest rounds made the same calls, whatever came of them.
	roundsKept = 10
)

// noteRound remembers the finished round of calls, and reports whether the run is going in circles.
func noteRound(run *store.Run) bool {
	calls, results := sha256.New(), sha256.New()
	for _, call := range run.Calls {
		fmt.Fprintf(calls, "%q%q", call.Name, strings.Join(strings.Fields(call.Args), ""))
		fmt.Fprintf(results, "%q", call.Result)
	}
	round := store.Round{Calls: fmt.Sprintf("%.6x", calls.Sum(nil)), Results: fmt.Sprintf("%.6x", results.Sum(nil))}
	run.Rounds = append(run.Rounds[max(0, len(run.Rounds)-roundsKept+1):], round)
	identical, alike := 0, 0
	for _, earlier := range run.Rounds {
		if earlier == round {
			identical++
		}
		if earlier.Calls == round.Calls {
			alike++
		}
	}
	return identical >= sameResults || alike == roundsKept
}
