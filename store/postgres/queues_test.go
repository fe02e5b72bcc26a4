package postgres

import (
	"context"
	"testing"
	"testing/synctest"
)

func TestAWriterThatGivesUpLetsNobodyPastTheOneAhead(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var queues writerQueues
		done, err := queues.take(t.Context(), "a")
		must(t, err)
		ended, cancel := context.WithCancel(t.Context())
		cancel()
		if _, err := queues.take(ended, "a"); err == nil {
			t.Fatal("two writers at once")
		}
		wrote := make(chan error, 1)
		go func() {
			done, err := queues.take(t.Context(), "a")
			wrote <- err
			done()
		}()
		synctest.Wait()
		if len(wrote) > 0 {
			t.Fatal("the third writer passed the first")
		}
		done()
		must(t, <-wrote)
		synctest.Wait()
		if _, kept := queues.last.Load("a"); kept {
			t.Error("an empty queue is kept")
		}
	})
}
