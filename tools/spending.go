package tools

import (
	"context"
	"errors"

	"remora/internal/pricing"
	"remora/store"
)

// Till is the one way to a paid service. What it returns goes into Result.Usage.
func (e *Env) Till() pricing.Till { return e.Tills(e) }

// ErrDeclined refuses a call whose like the person has just denied.
var ErrDeclined = errors.New("the user denied an earlier call of this kind, so this one was dropped too. Do not try it another way")

// Series places the call among those to the same tool in one reply, counting from 1. So that one
// Deny ends a long row of cards, it returns ErrDeclined if an earlier one was asked for and not approved.
func (e *Env) Series(ctx context.Context, tool string) (place, total int, err error) {
	declined := false
	err = e.Records.Read(ctx, func(tx *store.Tx) {
		conv, _ := store.Conversations.Get(tx, e.Conversation)
		if conv.Run == nil {
			return
		}
		for _, call := range conv.Run.Calls {
			if call.Name != tool {
				continue
			}
			total++
			if call.Key == e.Call {
				place = total
			}
			// A call that the gate refused was given no risk.
			declined = declined || place == 0 && call.State == store.CallDone && call.Risk != "" && call.ApprovedBy == "" && call.Began.IsZero()
		}
	})
	if declined && place > 0 {
		err = ErrDeclined
	}
	return place, total, err
}
