package pools

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"remora/store"
)

// postsKept is how many of a board's newest posts stay.
const postsKept = 500

// CheckPost says why the seat may not post to a profile or, with none, to all.
func (s Seat) CheckPost(to string) error {
	if s.Role < Member {
		return fmt.Errorf("an observer of %s reads its board but cannot post", s.Name)
	}
	if roles := s.Roles(); to != "" && roles[to] == none {
		return fmt.Errorf("%q is not in %s; its profiles are: %s", to, s.Name, strings.Join(slices.Sorted(maps.Keys(roles)), ", "))
	}
	return nil
}

// Post puts a message on the board, and returns its number.
func (s Seat) Post(ctx context.Context, post PoolPost) (seq uint64, err error) {
	if err := s.CheckPost(post.To); err != nil {
		return 0, err
	}
	post.From = s.Profile
	err = s.store.Update(ctx, store.Global, func(tx *store.Tx) error {
		seq = PoolBoards.Append(tx, s.Name, post)
		PoolBoards.Trim(tx, s.Name, postsKept)
		return nil
	})
	return seq, err
}

// Read returns the posts after a number that the seat may see: a lead sees all, and
// others those for everyone, for them or by them.
func (s Seat) Read(ctx context.Context, after uint64) (posts []store.Entry[PoolPost], err error) {
	err = s.store.View(ctx, store.Global, func(tx *store.Tx) error {
		posts = PoolBoards.After(tx, s.Name, after, 0)
		return nil
	})
	return slices.DeleteFunc(posts, func(e store.Entry[PoolPost]) bool {
		return s.Role != Lead && e.Value.To != "" && e.Value.To != s.Profile && e.Value.From != s.Profile
	}), err
}
