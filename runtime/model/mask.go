package model

import (
	"slices"

	"remora/internal/secrets"
	"remora/internal/transcript"
)

// masked returns the request with secrets hidden in all that the model reads. The caller's messages stay as they are.
func (r Request) masked(mask secrets.Masker) Request {
	r.System = mask.Text(r.System)
	r.Messages = slices.Clone(r.Messages)
	for i := range r.Messages {
		msg := &r.Messages[i]
		parts := maskEach(&msg.Parts, mask.Text, func(part *transcript.Part) *string { return &part.Text })
		calls := maskEach(&msg.Calls, mask.JSON, func(call *transcript.Call) *string { return &call.Args })
		results := maskEach(&msg.Results, mask.Text, func(result *transcript.Result) *string { return &result.Text })
		// A provider's own data repeats the message and is signed, so it can only be left out.
		if native := string(msg.Native); parts || calls || results || mask.Text(native) != native {
			msg.Native = nil
		}
	}
	return r
}

// maskEach masks one field of each item. If that changes any, the list is replaced by a copy.
func maskEach[T any](items *[]T, mask func(string) string, field func(*T) *string) (changed bool) {
	for i := range *items {
		text := *field(&(*items)[i])
		if hidden := mask(text); hidden != text {
			if !changed {
				*items = slices.Clone(*items)
			}
			*field(&(*items)[i]) = hidden
			changed = true
		}
	}
	return changed
}
