package store

import (
	"slices"
	"time"
)

// Commit is the end of an Update, for work that began before it.
type Commit struct {
	done chan struct{}
	err  error
}

// Commit returns the end of this Update.
func (tx *Tx) Commit() *Commit {
	if tx.commit == nil {
		tx.commit = &Commit{done: make(chan struct{})}
	}
	return tx.commit
}

func (c *Commit) end(err error) {
	if c != nil {
		c.err = err
		close(c.done)
	}
}

// Wait returns what the Update does. It must not be called inside a transaction.
func (c *Commit) Wait() error {
	<-c.done
	return c.err
}

// Failed reports whether the Update has ended with an error.
func (c *Commit) Failed() bool {
	select {
	case <-c.done:
		return c.err != nil
	default:
		return false
	}
}

// Hasten wakes work now instead of after the commit. Its handler cannot yet read
// the Update's writes, and must have no effect until the Commit has succeeded.
func (tx *Tx) Hasten(kind Kind, key string) {
	work := Work{tx.scope, kind, key}
	tx.wakes = slices.DeleteFunc(tx.wakes, func(wake Wake) bool { return wake.Work == work })
	tx.onWake(Wake{work, time.Now()})
}
