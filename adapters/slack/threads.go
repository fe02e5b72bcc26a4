package slack

import (
	"context"
	"time"

	"remora/adapters/sharedstate"
	"remora/store"
)

// threadRecord is a Slack thread, or a channel's top level, in which the bot has been addressed.
type threadRecord struct {
	Channel string `json:"channel"`
	Thread  string `json:"thread,omitempty"`
	// Last is the newest message that was stored, and User and Team say who wrote it.
	Last string    `json:"last"`
	User string    `json:"user"`
	Team string    `json:"team,omitempty"`
	At   time.Time `json:"at"`
}

// threadTable is global, by "channel/thread".
var threadTable = store.NewTable[string]("slack-threads", store.Rules[threadRecord]{Forget: store.Kept})

// threads remembers the conversations that the bot follows, and how far it has read each.
type threads struct {
	store *store.Store
	// arrived is each place's newest message. It is set before that message's turn can start, which its record may not be.
	arrived *sharedstate.Table[string]
}

func (t *threads) get(ctx context.Context, at place) (record threadRecord, found bool, err error) {
	err = t.store.Read(ctx, store.Global, func(tx *store.Tx) { record, found = threadTable.Get(tx, at.key()) })
	return record, found, err
}

// markRead records that a conversation has been read as far as m.
func (t *threads) markRead(ctx context.Context, at place, m message) error {
	return t.store.Write(ctx, store.Global, func(tx *store.Tx) {
		if old, _ := threadTable.Get(tx, at.key()); m.TS > old.Last {
			threadTable.Put(tx, at.key(), threadRecord{
				Channel: at.channel, Thread: at.thread, Last: m.TS, User: m.User, Team: m.Team, At: time.Now(),
			})
		}
	})
}
