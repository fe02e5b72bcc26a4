// Package panics keeps a fault in one request's side work from ending the whole bot.
// A recover covers only its own goroutine, so each that reads a person's or a stranger's data needs one.
package panics

import (
	"errors"
	"log/slog"
	"runtime/debug"
)

// ErrCaught stands for a panic, whose details are in the log.
var ErrCaught = errors.New("an internal error, which has been logged")

// Catch runs work, and returns its error or else ErrCaught if it panics.
func Catch(work func() error) (err error) {
	defer func() {
		if fault := recover(); fault != nil {
			slog.Error("side work panicked", "panic", fault, "stack", string(debug.Stack()))
			err = ErrCaught
		}
	}()
	return work()
}
