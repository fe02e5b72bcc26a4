package postgres

import (
	"context"
	"errors"
	"fmt"
	"hash/fnv"
	"math"
	"runtime/debug"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"remora/internal/chat"
	"remora/store"
)

// DB implements store.Backend and sharedstate.State. A scope's writers take turns by an advisory lock.
type DB struct {
	pool              *pgxpool.Pool
	writers, swappers writerQueues
	stopSweep         context.CancelFunc
}

// View implements store.Backend. Its reads see one moment.
func (db *DB) View(ctx context.Context, scope chat.ID, fn func(store.KV) error) error {
	kv := newScopeTx(ctx, db, scope)
	defer kv.release()
	return fn(kv)
}

// Update implements store.Backend. It takes a round trip to lock, one for each
// record or page first read, and one to write and commit. Once fn has begun, the
// end of ctx does not stop it, so that the outcome is known.
func (db *DB) Update(ctx context.Context, scope chat.ID, fn func(store.KV) error) (err error) {
	done, err := db.writers.take(ctx, string(scope))
	if err != nil {
		return err
	}
	defer done()
	kv := newScopeTx(ctx, db, scope)
	if kv.conn, err = db.lock(ctx, scope, kv.readDue); err != nil {
		return err
	}
	defer kv.release()
	defer func() {
		if fault := recover(); fault != nil {
			err = fmt.Errorf("panic in a transaction: %v\n%s", fault, debug.Stack())
		}
	}()
	kv.writable = true
	if err := fn(kv); err != nil {
		return err
	}
	return kv.send(func(batch *pgx.Batch) {
		kv.writeRecords(batch)
		kv.writeDue(batch)
		batch.Queue("COMMIT")
	})
}

// evict cuts off a lock's holder that froze in the middle of a message, where
// the server's own timeout for idle transactions does not run.
const evict = `
SELECT pg_terminate_backend(pid) FROM pg_locks JOIN pg_stat_activity USING (pid)
WHERE locktype = 'advisory' AND granted AND (classid::bigint << 32 | objid::bigint) = $1
	AND datname = current_database() AND usename = current_user
	AND wait_event_type = 'Client' AND state_change < now() - $2::interval`

const lockNotAvailable = "55P03"

// lock begins a transaction that has a scope to itself, and runs first in the same round trip.
func (db *DB) lock(ctx context.Context, scope chat.ID, first func(*pgx.Batch)) (*pgxpool.Conn, error) {
	hash := fnv.New64a()
	_, _ = hash.Write([]byte("remora/" + scope))
	id := int64(hash.Sum64() >> 1)
	for {
		conn, err := db.begin(ctx, func(batch *pgx.Batch) {
			batch.Queue("BEGIN")
			batch.Queue("SELECT pg_advisory_xact_lock($1)", id)
			first(batch)
		})
		if refusal, ok := errors.AsType[*pgconn.PgError](err); !ok || refusal.Code != lockNotAvailable {
			return conn, err
		}
		if err := db.once(ctx, func(batch *pgx.Batch) { batch.Queue(evict, id, stall) }); err != nil {
			return nil, err
		}
	}
}

// begin takes a connection and makes a first round trip, which must be safe to
// repeat: after the server restarts, every pooled connection is dead.
func (db *DB) begin(ctx context.Context, fill func(*pgx.Batch)) (*pgxpool.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	for tries := db.pool.Stat().MaxConns(); ; tries-- {
		conn, err := db.pool.Acquire(ctx)
		if err != nil {
			return nil, err
		}
		var batch pgx.Batch
		fill(&batch)
		if err = conn.SendBatch(ctx, &batch).Close(); err == nil {
			return conn, nil
		}
		dead := conn.Conn().IsClosed()
		conn.Release()
		if !dead || tries == 0 || ctx.Err() != nil {
			return nil, err
		}
	}
}

// once makes one round trip outside a transaction.
func (db *DB) once(ctx context.Context, fill func(*pgx.Batch)) error {
	conn, err := db.begin(ctx, fill)
	if err == nil {
		conn.Release()
	}
	return err
}

// query returns the rows of one statement outside a transaction.
func query[T any](ctx context.Context, db *DB, read pgx.RowToFunc[T], sql string, args ...any) (rows []T, err error) {
	err = db.once(ctx, func(batch *pgx.Batch) { collect(batch.Queue(sql, args...), &rows, read) })
	return rows, err
}

// collect has a statement's rows stored in into.
func collect[T any](statement *pgx.QueuedQuery, into *[]T, read pgx.RowToFunc[T]) {
	statement.Query(func(rows pgx.Rows) (err error) {
		*into, err = pgx.CollectRows(rows, read)
		return err
	})
}

func readWake(row pgx.CollectableRow) (store.Wake, error) {
	var scope, kind, key []byte
	var at int64
	err := row.Scan(&scope, &kind, &key, &at)
	return store.Wake{Work: store.Work{Chat: chat.ID(scope), Kind: store.Kind(kind), Key: string(key)}, At: time.UnixMicro(at)}, err
}

// Due implements store.Backend. It reads a page at a time and holds no connection
// while it visits, so work that moves meanwhile may be seen twice or not at all.
func (db *DB) Due(ctx context.Context, visit func(store.Wake) bool) error {
	const sql = `SELECT scope, kind, key, at FROM remora_due
		WHERE (at, scope, kind, key) > ($1, $2, $3, $4) ORDER BY at, scope, kind, key LIMIT $5`
	var after store.Work
	for at, size := int64(math.MinInt64), firstPage; ; size = nextPage(size) {
		page, err := query(ctx, db, readWake, sql, at, []byte(after.Chat), []byte(after.Kind), []byte(after.Key), size)
		if err != nil {
			return err
		}
		for _, wake := range page {
			if !visit(wake) {
				return nil
			}
			after, at = wake.Work, wake.At.UnixMicro()
		}
		if len(page) < size {
			return nil
		}
	}
}

// Chats implements store.Backend. It hops from scope to scope along the index.
func (db *DB) Chats(ctx context.Context) ([]chat.ID, error) {
	const sql = `
		WITH RECURSIVE scopes(scope) AS (
			SELECT ''::bytea
			UNION ALL
			SELECT (SELECT r.scope FROM remora_records r WHERE r.scope > s.scope ORDER BY r.scope LIMIT 1)
			FROM scopes s WHERE s.scope IS NOT NULL
		)
		SELECT scope FROM scopes WHERE scope > '' UNION SELECT scope FROM remora_due WHERE scope > '' ORDER BY 1`
	readID := func(row pgx.CollectableRow) (chat.ID, error) {
		id, err := pgx.RowTo[[]byte](row)
		return chat.ID(id), err
	}
	return query(ctx, db, readID, sql)
}

// Wipe implements store.Backend. It has the server drop the deleted rows now and reuse their room.
// What its log, its replicas and its free space keep is beyond a client's reach.
func (db *DB) Wipe(ctx context.Context) error {
	vacuum, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	// On a table too large for the time, the server's own vacuum finishes the job.
	if _, err := db.pool.Exec(vacuum, "VACUUM (SKIP_LOCKED, TRUNCATE false) remora_records"); vacuum.Err() == nil {
		return err
	}
	return ctx.Err()
}

// Close implements store.Backend.
func (db *DB) Close() error {
	db.stopSweep()
	db.pool.Close()
	return nil
}
