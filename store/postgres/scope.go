package postgres

import (
	"bytes"
	"context"
	"errors"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"remora/internal/chat"
	"remora/store"
)

// Scans start small, since most want the first few records.
const firstPage = 16

func nextPage(size int) int { return min(size*8, 1024) }

var errReadOnly = errors.New("a write in a read-only transaction")

// scopeTx is one scope within a transaction. It reads a record once, and holds
// writes back until a scan or the commit takes them along.
type scopeTx struct {
	ctx      context.Context
	db       *DB
	scope    []byte
	conn     *pgxpool.Conn // nil until a View first reads
	writable bool
	failed   error

	known, unsent map[string][]byte // nil is a missing record
	due           []store.Wake
	dueRead       bool
	moved         map[store.Work]time.Time
}

func newScopeTx(ctx context.Context, db *DB, scope chat.ID) *scopeTx {
	return &scopeTx{
		ctx: context.WithoutCancel(ctx), db: db, scope: []byte(scope),
		known: map[string][]byte{}, unsent: map[string][]byte{}, moved: map[store.Work]time.Time{},
	}
}

// send makes one round trip. After one fails, the transaction is over.
func (s *scopeTx) send(fill func(*pgx.Batch)) error {
	switch {
	case s.failed != nil:
	case s.conn == nil:
		s.conn, s.failed = s.db.begin(s.ctx, func(batch *pgx.Batch) {
			batch.Queue("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
			fill(batch)
		})
	default:
		ctx, cancel := context.WithTimeout(s.ctx, patience)
		defer cancel()
		var batch pgx.Batch
		fill(&batch)
		s.failed = s.conn.SendBatch(ctx, &batch).Close()
	}
	return s.failed
}

// release rolls back whatever is still open. The pool drops a connection on which that fails.
func (s *scopeTx) release() {
	if s.conn == nil {
		return
	}
	if s.conn.Conn().PgConn().TxStatus() != 'I' {
		_ = s.send(func(batch *pgx.Batch) { batch.Queue("ROLLBACK") })
	}
	s.conn.Release()
}

func (s *scopeTx) Get(key string) ([]byte, error) {
	if value, ok := s.known[key]; ok {
		return value, nil
	}
	var found [][]byte
	err := s.send(func(batch *pgx.Batch) {
		collect(batch.Queue("SELECT value FROM remora_records WHERE scope = $1 AND key = $2", s.scope, []byte(key)), &found, pgx.RowTo[[]byte])
	})
	if err != nil {
		return nil, err
	}
	s.known[key] = nil
	if len(found) > 0 {
		s.known[key] = found[0]
	}
	return s.known[key], nil
}

func (s *scopeTx) Put(key string, value []byte) error {
	if !s.writable {
		return errReadOnly
	}
	if old, ok := s.known[key]; ok && (old == nil) == (value == nil) && bytes.Equal(old, value) {
		return nil
	}
	value = bytes.Clone(value)
	s.known[key], s.unsent[key] = value, value
	return nil
}

func (s *scopeTx) Delete(key string) error { return s.Put(key, nil) }

func (s *scopeTx) writeRecords(batch *pgx.Batch) {
	var keys, values [][]byte
	for key, value := range s.unsent {
		if value == nil {
			// One statement each: the planner may answer "key = ANY" by reading the whole scope.
			batch.Queue("DELETE FROM remora_records WHERE scope = $1 AND key = $2", s.scope, []byte(key))
		} else {
			keys, values = append(keys, []byte(key)), append(values, value)
		}
	}
	clear(s.unsent)
	if len(keys) > 0 {
		batch.Queue(`INSERT INTO remora_records SELECT $1, * FROM unnest($2::bytea[], $3::bytea[])
			ON CONFLICT (scope, key) DO UPDATE SET value = excluded.value`, s.scope, keys, values)
	}
}

type record struct{ Key, Value []byte }

func (s *scopeTx) Scan(from, to string, backwards bool, visit func(string, []byte) bool) error {
	const inRange = "SELECT key, value FROM remora_records WHERE scope = $1 AND key >= $2 AND key < $3 ORDER BY key "
	query := inRange + "LIMIT $4"
	if backwards {
		query = inRange + "DESC LIMIT $4"
	}
	for size := firstPage; ; size = nextPage(size) {
		var page []record
		err := s.send(func(batch *pgx.Batch) {
			s.writeRecords(batch)
			collect(batch.Queue(query, s.scope, []byte(from), []byte(to), size), &page, pgx.RowToStructByPos[record])
		})
		if err != nil {
			return err
		}
		for _, row := range page {
			if !visit(string(row.Key), row.Value) {
				return nil
			}
		}
		if len(page) < size {
			return nil
		}
		if last := string(page[size-1].Key); backwards {
			to = last
		} else {
			from = last + "\x00"
		}
	}
}

// readDue fetches all of a scope's work, which is little, and which most writers ask about.
func (s *scopeTx) readDue(batch *pgx.Batch) {
	collect(batch.Queue("SELECT scope, kind, key, at FROM remora_due WHERE scope = $1", s.scope), &s.due, readWake)
	s.dueRead = true
}

func (s *scopeTx) DueAt(kind store.Kind, key string) (time.Time, error) {
	work := store.Work{Chat: chat.ID(s.scope), Kind: kind, Key: key}
	if at, ok := s.moved[work]; ok {
		return at, nil
	}
	if !s.dueRead {
		_ = s.send(s.readDue)
	}
	return s.storedDue(work), s.failed
}

func (s *scopeTx) storedDue(work store.Work) time.Time {
	for _, wake := range s.due {
		if wake.Work == work {
			return wake.At
		}
	}
	return time.Time{}
}

func (s *scopeTx) SetDue(kind store.Kind, key string, at time.Time) error {
	if !s.writable {
		return errReadOnly
	}
	if !at.IsZero() {
		at = time.UnixMicro(max(at.UnixMicro(), 1))
	}
	s.moved[store.Work{Chat: chat.ID(s.scope), Kind: kind, Key: key}] = at
	return nil
}

func (s *scopeTx) writeDue(batch *pgx.Batch) {
	for work, at := range s.moved {
		kind, key := []byte(work.Kind), []byte(work.Key)
		switch {
		case at.Equal(s.storedDue(work)):
		case at.IsZero():
			batch.Queue("DELETE FROM remora_due WHERE scope = $1 AND kind = $2 AND key = $3", s.scope, kind, key)
		default:
			batch.Queue(`INSERT INTO remora_due VALUES ($1, $2, $3, $4)
				ON CONFLICT (scope, kind, key) DO UPDATE SET at = excluded.at`, s.scope, kind, key, at.UnixMicro())
		}
	}
}
