package store

import (
	"context"
	"slices"
)

// MigrateWith runs made-up migrations.
func (s *Store) MigrateWith(ctx context.Context, steps ...func(*Tx) error) error {
	return s.migrate(ctx, slices.Concat(migrations, steps))
}
