package inbox_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"remora/internal/chat"
	"remora/test/kit/rig"
)

func TestHintsToStrangersAreRationed(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := rig.New(t)
		hints := func(from, to int) (sent int) {
			before := len(r.Messages())
			for id := from; id < to; id++ {
				r.Receive(chat.Incoming{At: chat.Address{Platform: "test", Chat: fmt.Sprint(id)}, From: chat.User{ID: chat.UserID(fmt.Sprint("test:", id))}, Text: "hi"})
			}
			synctest.Wait()
			for _, msg := range r.Messages()[before:] {
				if msg.To != rig.Home {
					sent++
				}
			}
			return sent
		}
		first, again, crowd := hints(100, 101), hints(100, 101), hints(101, 310)
		time.Sleep(11 * time.Minute)
		if later := hints(309, 310); first != 1 || again != 0 || crowd != 199 || later != 1 || len(r.Model.Requests()) > 0 {
			t.Errorf("hints: %d at first, %d for a repeat, %d to a crowd, %d later", first, again, crowd, later)
		}
	})
}
