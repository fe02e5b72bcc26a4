package slacktest

import (
	"fmt"
	"sync"
	"testing"
	"time"
)

// ledger is what all parts of the stand-in share: one lock, its address, new ids, and the rules that the bot has broken.
type ledger struct {
	t    testing.TB
	root string

	mu       sync.Mutex
	changed  chan struct{}
	serial   int
	mistakes []string
}

// lock returns what unlocks, and wakes those who wait for a change.
func (l *ledger) lock() (unlock func()) {
	l.mu.Lock()
	return func() {
		close(l.changed)
		l.changed = make(chan struct{})
		l.mu.Unlock()
	}
}

// await calls done, under the lock, until it reports true.
func (l *ledger) await(what func() string, done func() bool) {
	l.t.Helper()
	for timeout := time.After(patience); ; {
		l.mu.Lock()
		ok, changed := done(), l.changed
		l.mu.Unlock()
		if ok {
			return
		}
		select {
		case <-changed:
		case <-timeout:
			l.t.Fatalf("never saw %s", what())
		}
	}
}

func (l *ledger) id(prefix string) string {
	l.serial++
	return fmt.Sprintf("%s%06d", prefix, l.serial)
}

// timestamp is later than those of the recordings.
func (l *ledger) timestamp() string { return l.id("1800000000.") }

// Mistakes returns the breaches of the rules so far. Those not taken in this way fail the test.
func (l *ledger) Mistakes() (mistakes []string) {
	defer l.lock()()
	mistakes, l.mistakes = l.mistakes, nil
	return mistakes
}

// mistake is a refusal that is the bot's own fault.
func (l *ledger) mistake(name, format string, args ...any) object {
	l.mistakes = append(l.mistakes, name+": "+fmt.Sprintf(format, args...))
	return refusal(name)
}
