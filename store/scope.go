package store

import (
	"context"

	"remora/internal/chat"
)

// Scope reaches one chat's records and no other's.
type Scope struct {
	store *Store
	chat  chat.ID
}

// Scope returns a chat's part of the store.
func (s *Store) Scope(id chat.ID) Scope { return Scope{s, id} }

// Read is Store.Read.
func (s Scope) Read(ctx context.Context, fn func(*Tx)) error { return s.store.Read(ctx, s.chat, fn) }

// Write is Store.Write.
func (s Scope) Write(ctx context.Context, fn func(*Tx)) error { return s.store.Write(ctx, s.chat, fn) }

// View is Store.View.
func (s Scope) View(ctx context.Context, fn func(*Tx) error) error {
	return s.store.View(ctx, s.chat, fn)
}

// Update is Store.Update.
func (s Scope) Update(ctx context.Context, fn func(*Tx) error) error {
	return s.store.Update(ctx, s.chat, fn)
}
