package pools

import (
	"time"

	"remora/internal/chat"
	"remora/store"
)

// PoolPost is a message on a pool's board.
type PoolPost struct {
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
	// PoolBoards is global, by pool.
	PoolBoards = store.NewLog[string]("pool_boards", store.Rules[PoolPost]{Forget: store.Kept})
	// PoolCursors holds the last post that a chat has read, by pool and profile.
	PoolCursors = store.NewTable[string]("pool_cursors", store.Rules[uint64]{Forget: store.Kept})
)

// ForgetPosts removes, in the global scope, what a chat has put on the boards.
func ForgetPosts(tx *store.Tx, id chat.ID) {
	PoolBoards.DeleteIf(tx, func(post PoolPost) bool { return post.Chat == id })
}
