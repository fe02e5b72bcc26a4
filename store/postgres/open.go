// Package postgres is the store's backend on PostgreSQL, for several processes at once.
package postgres

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"remora/internal/chat"
)

const (
	// stall is how long a client may stand still inside a transaction before it is cut off.
	stall = 4 * time.Second
	// patience bounds one round trip, so that a server that vanished is noticed.
	patience = 20 * time.Second
	poolSize = 12
)

// Everything is bytea, which sorts by byte whatever the database's collation.
const schema = `
CREATE TABLE remora_records (
	scope bytea, key bytea, value bytea NOT NULL,
	PRIMARY KEY (scope, key)
) WITH (fillfactor = 80);
CREATE TABLE remora_due (
	scope bytea, kind bytea, key bytea, at bigint NOT NULL,
	PRIMARY KEY (scope, kind, key)
) WITH (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 5000);
CREATE INDEX ON remora_due (at, scope, kind, key);`

// Open connects to the database at url and makes its tables if they are missing.
// Any number of processes may do so at once.
func Open(ctx context.Context, url string) (*DB, error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil {
		// The library's message may quote the password.
		return nil, errors.New("the PostgreSQL address is not like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	if !strings.Contains(url, "pool_max_conns") {
		config.MaxConns = poolSize
	}
	if config.ConnConfig.ConnectTimeout == 0 {
		config.ConnConfig.ConnectTimeout = 5 * time.Second
	}
	// A dead connection shows in a transaction's first round trip, which is tried again.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	settings := config.ConnConfig.RuntimeParams
	settings["idle_in_transaction_session_timeout"] = strconv.FormatInt(stall.Milliseconds(), 10)
	settings["lock_timeout"] = strconv.FormatInt((stall + time.Second/2).Milliseconds(), 10)
	settings["default_transaction_isolation"] = "read committed"
	// Every statement follows an index, though a young table's statistics say otherwise.
	settings["plan_cache_mode"], settings["enable_seqscan"], settings["jit"] = "force_generic_plan", "off", "off"
	settings["application_name"] = "remora-" + chat.NewToken()
	pool, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	db := &DB{pool: pool}
	if err := db.create(ctx); err != nil {
		pool.Close()
		return nil, fmt.Errorf("PostgreSQL: %w", err)
	}
	ctx, db.stopSweep = context.WithCancel(context.WithoutCancel(ctx))
	go db.sweep(ctx)
	return db, nil
}

// Shared reports whether another process has the database open.
func (db *DB) Shared(ctx context.Context) (bool, error) {
	others, err := query(ctx, db, pgx.RowTo[int], `SELECT 1 FROM pg_stat_activity WHERE datname = current_database()
		AND application_name LIKE 'remora-%' AND application_name <> current_setting('application_name')`)
	return len(others) > 0, err
}

func (db *DB) create(ctx context.Context) error {
	// No chat has this name.
	conn, err := db.lock(ctx, "\x00schema", func(*pgx.Batch) {})
	if err != nil {
		return err
	}
	defer conn.Release()
	var made bool
	const find = `SELECT EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'remora_records')`
	if err := conn.QueryRow(ctx, find).Scan(&made); err != nil {
		return err
	}
	if !made {
		if _, err := conn.Exec(ctx, schema+sharedStateSchema); err != nil {
			return err
		}
	}
	_, err = conn.Exec(ctx, "COMMIT")
	return err
}
