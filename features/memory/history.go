package memory

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
	"remora/tools"
)

const (
	// historyPage keeps each transaction short.
	historyPage   = 500
	excerptLength = 400
)

// pastMessage is a message that matches a query.
type pastMessage struct {
	conversation chat.ConversationID
	seq          uint64
	set          uint32
	day          string
	line         string
	// outside marks the model's words, which may repeat a page that it read.
	outside bool
}

// searchHistory finds what people and the model said, best first. It leaves out
// what the model can see anyway, sub-agents' work, and what tools returned.
func searchHistory(ctx context.Context, env *tools.Env, q query) (hits []pastMessage, err error) {
	var conversations []store.Row[chat.ConversationID, store.Conversation]
	err = env.Records.Read(ctx, func(tx *store.Tx) { conversations = store.Conversations.All(tx) })
	t := ranker{query: q}
	for _, row := range conversations {
		if row.Key != row.Value.At.Conversation() {
			continue
		}
		day := ""
		visit := func(entry store.Entry[transcript.Message]) bool {
			if row.Key == env.Conversation && entry.Seq > row.Value.Base {
				return false
			}
			day = cmp.Or(entry.Value.Day(), day)
			if set := t.match([]byte(fold(entry.Value.Text()))); set != 0 {
				hits = append(hits, pastMessage{conversation: row.Key, seq: entry.Seq, set: set, day: day})
			}
			return true
		}
		if err := eachMessage(ctx, env, row.Key, visit); err != nil {
			return nil, err
		}
	}
	if err != nil || len(hits) == 0 {
		return nil, err
	}
	score := t.scorer()
	slices.SortFunc(hits, func(a, b pastMessage) int {
		return cmp.Or(cmp.Compare(score(b.set), score(a.set)), cmp.Compare(b.day, a.day), cmp.Compare(b.seq, a.seq))
	})
	hits = hits[:min(len(hits), recalled)]
	return hits, env.Records.Read(ctx, func(tx *store.Tx) {
		for i := range hits {
			hit := &hits[i]
			msg, _ := store.History.Get(tx, hit.conversation, hit.seq)
			who := "the user"
			hit.outside = msg.Role == transcript.Assistant
			if hit.outside {
				who = "you"
			}
			hit.line = "On " + cmp.Or(hit.day, "an earlier day") + " " + who + " said: " + excerpt(msg.Text(), q)
		}
	})
}

func eachMessage(ctx context.Context, env *tools.Env, conversation chat.ConversationID, visit func(store.Entry[transcript.Message]) bool) error {
	for after := uint64(0); ; {
		var page []store.Entry[transcript.Message]
		err := env.Records.View(ctx, func(tx *store.Tx) error {
			page = store.History.After(tx, conversation, after, historyPage)
			return ctx.Err()
		})
		if err != nil || len(page) == 0 {
			return err
		}
		for _, entry := range page {
			after = entry.Seq
			if !visit(entry) {
				return nil
			}
		}
	}
}

// excerpt returns the stretch of a text that holds most of the query.
func excerpt(text string, q query) string {
	text = strings.Join(strings.Fields(text), " ")
	if utf8.RuneCountInString(text) <= excerptLength {
		return text
	}
	letters := []rune(text)
	best, most := "", -1
	for start := 0; start < len(letters); start += excerptLength / 2 {
		stretch := string(letters[start:min(len(letters), start+excerptLength)])
		if held := q.countIn(fold(stretch)); held > most {
			best, most = stretch, held
		}
	}
	return "…" + best + "…"
}
