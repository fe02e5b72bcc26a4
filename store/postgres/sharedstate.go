package postgres

import (
	"bytes"
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"remora/internal/chat"
	"remora/internal/ctxio"
)

// The shared state is unlogged: a change waits for no disk, and a crash of the server empties it.
const sharedStateSchema = `
CREATE UNLOGGED TABLE remora_board (key bytea PRIMARY KEY, value bytea NOT NULL, expires timestamptz NOT NULL)
WITH (fillfactor = 50);`

const sweepEvery = time.Minute

// Swap implements sharedstate.State. It writes only if the value is still what it read,
// and so holds no lock that a frozen process could keep.
func (db *DB) Swap(ctx context.Context, key string, life time.Duration, fn func([]byte) ([]byte, error)) error {
	done, err := db.swappers.take(ctx, key)
	if err != nil {
		return err
	}
	defer done()
	for swapped := false; !swapped; {
		old, err := db.read(ctx, key)
		if err != nil {
			return err
		}
		value, err := fn(old)
		if err != nil || bytes.Equal(old, value) {
			return err
		}
		err = db.once(ctx, func(batch *pgx.Batch) {
			queueSwap(batch, []byte(key), old, value, life).Exec(func(tag pgconn.CommandTag) error {
				swapped = tag.RowsAffected() == 1
				return nil
			})
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func queueSwap(batch *pgx.Batch, key, old, value []byte, life time.Duration) *pgx.QueuedQuery {
	switch {
	case old == nil:
		return batch.Queue("INSERT INTO remora_board VALUES ($1, $2, now() + $3) ON CONFLICT DO NOTHING", key, value, life)
	case value == nil:
		return batch.Queue("DELETE FROM remora_board WHERE key = $1 AND value = $2", key, old)
	}
	return batch.Queue("UPDATE remora_board SET value = $3, expires = now() + $4 WHERE key = $1 AND value = $2", key, old, value, life)
}

func (db *DB) read(ctx context.Context, key string) ([]byte, error) {
	found, err := query(ctx, db, pgx.RowTo[[]byte], "SELECT value FROM remora_board WHERE key = $1", []byte(key))
	if err != nil || len(found) == 0 {
		return nil, err
	}
	return found[0], nil
}

// sweep removes expired values until ctx ends. One that fails is made up for by the next.
func (db *DB) sweep(ctx context.Context) {
	for ctxio.Sleep(ctx, sweepEvery) {
		_ = db.once(ctx, func(batch *pgx.Batch) { batch.Queue("DELETE FROM remora_board WHERE expires < now()") })
	}
}

// A notification is short text, so it only names the key that has the message.
const announcements = "announced/"

// Announce implements sharedstate.State.
func (db *DB) Announce(ctx context.Context, topic string, message []byte) error {
	name := chat.NewToken()
	return db.once(ctx, func(batch *pgx.Batch) {
		queueSwap(batch, []byte(announcements+name), nil, message, sweepEvery)
		batch.Queue("SELECT pg_notify($1, $2)", channel(topic), name)
	})
}

func channel(topic string) string { return "remora_" + topic }

// Listen implements sharedstate.State, on a connection of its own.
func (db *DB) Listen(ctx context.Context, topic string, hear func([]byte)) {
	for {
		// Whatever ended it, the remedy is to connect again.
		_ = db.listen(ctx, topic, hear)
		if !ctxio.Sleep(ctx, time.Second) {
			return
		}
	}
}

func (db *DB) listen(ctx context.Context, topic string, hear func([]byte)) error {
	conn, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	if _, err := conn.Exec(ctx, "LISTEN "+pgx.Identifier{channel(topic)}.Sanitize()); err != nil {
		return err
	}
	hear(nil)
	for {
		notice, err := conn.WaitForNotification(ctx)
		if err != nil {
			return err
		}
		message, err := db.read(ctx, announcements+notice.Payload)
		if err != nil {
			return err
		}
		hear(message)
	}
}
