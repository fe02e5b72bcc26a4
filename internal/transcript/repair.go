package transcript

import "slices"

// Repair returns history as every provider requires it: it starts with the user,
// has no empty message, and pairs each call with exactly one result.
func Repair(history []Message) []Message {
	out := make([]Message, 0, len(history))
	for i, msg := range history {
		switch {
		case msg.Role == Tool, len(msg.Parts)+len(msg.Calls) == 0:
			continue
		case len(out) == 0 && msg.Role != User:
			out = append(out, Say(User, "(Earlier messages are not shown.)"))
		}
		out = append(out, msg)
		if len(msg.Calls) == 0 {
			continue
		}
		var given []Result
		if i+1 < len(history) {
			given = history[i+1].Results
		}
		out = append(out, answer(msg.Calls, given))
	}
	return out
}

func answer(calls []Call, given []Result) Message {
	msg := Message{Role: Tool}
	for _, call := range calls {
		result := Result{CallID: call.ID, Name: call.Name, Text: "Interrupted: the outcome is unknown.", Failed: true}
		if i := slices.IndexFunc(given, func(r Result) bool { return r.CallID == call.ID }); i >= 0 {
			result = given[i]
		}
		msg.Results = append(msg.Results, result)
	}
	return msg
}
