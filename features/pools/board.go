package pools

import (
	"context"
	"slices"
	"time"

	"remora/internal/chat"
	"remora/store"
)

// postsKept is how many of a board's newest posts stay.
const postsKept = 500

// post is a message on a pool's board.
type post struct {
	At   time.Time `json:"at"`
	Chat chat.ID   `json:"chat"`
	// From and To are profiles. With no To, it is for all.
	From string `json:"from"`
	To   string `json:"to,omitempty"`
	Text string `json:"text"`
	// Outside means that its author had taken in outside content.
	Outside bool `json:"outside,omitempty"`
}

var (
	// boards is global, by pool.
	boards = store.NewLog[string]("pool_boards", store.Rules[post]{Forget: store.Kept})
	// Cursors holds the last post that a chat has read, by pool and profile.
	Cursors = store.NewTable[string]("pool_cursors", store.Rules[uint64]{Forget: store.Kept})
)

// addPost puts a message on a pool's board, and returns its number.
func (s *Set) addPost(ctx context.Context, pool string, p post) (seq uint64, err error) {
	err = s.store.Write(ctx, store.Global, func(tx *store.Tx) {
		seq = boards.Append(tx, pool, p)
		boards.Trim(tx, pool, postsKept)
	})
	return seq, err
}

// postsAfter returns the posts after a number that a seat may see: a lead sees all, and
// others those for everyone, for them or by them.
func (s *Set) postsAfter(ctx context.Context, seat Seat, after uint64) (posts []store.Entry[post], err error) {
	err = s.store.Read(ctx, store.Global, func(tx *store.Tx) { posts = boards.After(tx, seat.Name, after, 0) })
	return slices.DeleteFunc(posts, func(e store.Entry[post]) bool {
		return seat.Role != Lead && e.Value.To != "" && e.Value.To != seat.Profile && e.Value.From != seat.Profile
	}), err
}
