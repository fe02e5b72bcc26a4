package store

import "context"

// MigrateWith runs made-up migrations.
func (s *Store) MigrateWith(ctx context.Context, steps ...func(*Tx) error) error {
	list := migrations[:len(migrations):len(migrations)]
	for _, step := range steps {
		list = append(list, step)
	}
	return s.migrate(ctx, list)
}
