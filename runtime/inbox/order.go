package inbox

import (
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

const (
	// An album's messages come one by one with no end mark; it is whole after this much quiet.
	albumQuiet = time.Second
	// A download that is done within this time keeps its place before all that follows.
	quickDownload = time.Second
)

// pick returns the arrival or album to handle next, or else when to look again. While a download is slow
// or a message is postponed, its sender's later messages wait behind it, since they may be about it, and all else passes.
func (w worker) pick(tx *store.Tx, conv chat.ConversationID) (group []queued, next time.Time) {
	var held []queued
	var waiting []chat.UserID
	now := time.Now()
	for queue := queueOf(tx, conv); len(queue) > 0; {
		group, queue = firstGroup(queue)
		first := group[0].Value
		fetching := wantsFiles(first)
		switch whole := group[len(group)-1].Value.Received.Add(albumQuiet); {
		case w.adapters[first.Message.At.Platform] == nil:
			return nil, now.Add(chat.AbsentRetry)
		case fetching && first.Fetch.Wait.Failures == 0 && now.Sub(first.Fetch.Since) < quickDownload:
			return nil, first.Fetch.Since.Add(quickDownload)
		case fetching && first.Fetch.NoRoom:
			// The next message may be the one that frees room.
			held = append(held, group...)
		case first.Retry.Pending():
			if next.IsZero() || first.Retry.Until.Before(next) {
				next = first.Retry.Until
			}
			fallthrough
		case fetching, slices.Contains(waiting, first.Message.From.ID) && !passes(tx, conv, first):
			held = append(held, group...)
			waiting = append(waiting, first.Message.From.ID)
		case first.Message.Album != "" && whole.After(now):
			return nil, whole
		default:
			overtake(tx, conv, held, first.Message)
			return group, time.Time{}
		}
	}
	return nil, next
}

// firstGroup takes the first arrival, with the rest of its album, off a queue.
func firstGroup(queue []queued) (group, rest []queued) {
	album := queue[0].Value.Message.Album
	if album == "" {
		return queue[:1], queue[1:]
	}
	for _, entry := range queue {
		if entry.Value.Message.Album == album {
			group = append(group, entry)
		} else {
			rest = append(rest, entry)
		}
	}
	return group, rest
}

// passes reports whether an arrival goes before its sender's own download.
func passes(tx *store.Tx, conv chat.ConversationID, arrival store.Arrival) bool {
	msg := arrival.Message
	if form, open := Forms.Get(tx, conv); open && form.User == msg.From.ID && !arrival.Held {
		return true
	}
	return msg.Command != "" || arrival.Choice != nil || arrival.Sealed || arrival.Fetch != nil
}

// overtake lets a message go before earlier ones.
func overtake(tx *store.Tx, conv chat.ConversationID, held []queued, by chat.Incoming) {
	for _, entry := range held {
		switch {
		case by.Command == "new" && entry.Value.Message.From.ID == by.From.ID:
			// Had they gone first, /new would have stopped them.
			tx.Withdraw(conv, entry)
		case !entry.Value.Held:
			entry.Value.Held = true
			store.Arrivals.Put(tx, conv, entry.Seq, entry.Value)
		}
	}
}
