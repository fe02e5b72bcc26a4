package chat

import "context"

// Stage is how far a new message has got while there is no answer about it.
type Stage int

// The stages, in order.
const (
	// Unsent surely shows nothing.
	Unsent Stage = iota
	// Written has left whole, and may be shown.
	Written
	// Taken is with a server that passes it on whether or not anyone waits for its answer.
	Taken
)

type stageKey struct{}

// WatchStages returns a context for Send under which heard is called, on any goroutine, at each stage.
func WatchStages(ctx context.Context, heard func(Stage)) context.Context {
	return context.WithValue(ctx, stageKey{}, heard)
}

// ReportStage is how an adapter reports a stage.
func ReportStage(ctx context.Context, stage Stage) {
	if heard, ok := ctx.Value(stageKey{}).(func(Stage)); ok {
		heard(stage)
	}
}
