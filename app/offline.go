package app

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"remora/app/config"
	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/store"
	"remora/store/boltdb"
)

// operatorChat stands for the command line.
const operatorChat chat.ID = "cli"

// offline builds the bot around a folder, for a command that does not serve. A
// running bot holds its own database, so records are kept for each folder in the user's cache.
func offline(ctx context.Context, folder string) (*Bot, error) {
	cfg, err := config.Load()
	if err != nil {
		return nil, err
	}
	if folder, err = filepath.Abs(folder); err != nil {
		return nil, err
	}
	cache, err := os.UserCacheDir()
	if err != nil {
		cache = filepath.Join(os.TempDir(), fmt.Sprint("cache-", os.Getuid()))
	}
	private := filepath.Join(cache, "remora", fmt.Sprintf("%.8x", sha256.Sum256([]byte(folder))))
	if err := os.MkdirAll(private, 0o700); err != nil {
		return nil, err
	}
	b, err := build(ctx, cfg, borrowed(filepath.Join(private, databaseName)), nil)
	if err != nil {
		return nil, err
	}
	b.Workspaces.Pin(operatorChat, workspace.New(folder, private))
	return b, nil
}

// borrowed opens its database for each transaction, so that commands can run side by side.
type borrowed string

func (path borrowed) with(use func(store.Backend) error) error {
	db, err := boltdb.Open(string(path))
	for deadline := time.Now().Add(5 * time.Second); errors.Is(err, boltdb.ErrInUse) && time.Now().Before(deadline); {
		db, err = boltdb.Open(string(path))
	}
	if err != nil {
		return err
	}
	return errors.Join(use(db), db.Close())
}

func (path borrowed) View(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	return path.with(func(db store.Backend) error { return db.View(ctx, scope, fn) })
}

func (path borrowed) Update(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	return path.with(func(db store.Backend) error { return db.Update(ctx, scope, fn) })
}

func (path borrowed) Due(ctx context.Context, visit func(store.Wake) bool) error {
	return path.with(func(db store.Backend) error { return db.Due(ctx, visit) })
}

func (path borrowed) Chats(context.Context) ([]chat.ID, error) { return []chat.ID{operatorChat}, nil }

func (path borrowed) Wipe(ctx context.Context) error {
	return path.with(func(db store.Backend) error { return db.Wipe(ctx) })
}

func (borrowed) Close() error { return nil }
