package boltdb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"go.etcd.io/bbolt"

	"remora/internal/chat"
	"remora/store"
)

// scoped is one scope's view of a transaction. It remembers what it overwrote,
// so that a failed writer can be taken out of a shared commit.
type scoped struct {
	records, due *bbolt.Bucket
	prefix       string
	undo         []overwritten
}

type overwritten struct {
	bucket     *bbolt.Bucket
	key, value []byte
}

func newScoped(tx *bbolt.Tx, scope chat.ID) *scoped {
	return &scoped{records: tx.Bucket(recordsBucket), due: tx.Bucket(dueBucket), prefix: string(scope) + "\x00"}
}

func (s *scoped) Get(key string) ([]byte, error) {
	return s.records.Get([]byte(s.prefix + key)), nil
}

func (s *scoped) Put(key string, value []byte) error {
	return s.set(s.records, []byte(s.prefix+key), value)
}

func (s *scoped) Delete(key string) error { return s.set(s.records, []byte(s.prefix+key), nil) }

func (s *scoped) set(bucket *bbolt.Bucket, key, value []byte) error {
	old := bucket.Get(key)
	if bytes.Equal(old, value) {
		return nil
	}
	s.undo = append(s.undo, overwritten{bucket, key, old})
	return putOrDelete(bucket, key, value)
}

func putOrDelete(bucket *bbolt.Bucket, key, value []byte) error {
	if value == nil {
		return bucket.Delete(key)
	}
	return bucket.Put(key, value)
}

func (s *scoped) rollback() error {
	for _, old := range slices.Backward(s.undo) {
		if err := putOrDelete(old.bucket, old.key, old.value); err != nil {
			return err
		}
	}
	return nil
}

func (s *scoped) Scan(from, to string, backwards bool, visit func(string, []byte) bool) error {
	low, high := []byte(s.prefix+from), []byte(s.prefix+to)
	cursor := s.records.Cursor()
	var key, value []byte
	next := cursor.Next
	if backwards {
		// Pages emptied by this commit stay until it ends. On one, Prev returns nil as if
		// at the start, and with nothing else Last never returns, so the start is found first.
		start := first(cursor.First())
		if start == nil || bytes.Compare(start, high) >= 0 {
			return nil
		}
		next = func() (k, v []byte) {
			for k == nil && !bytes.Equal(key, start) {
				k, v = cursor.Prev()
			}
			return k, v
		}
		if first(cursor.Seek(high)) == nil {
			key, value = cursor.Last()
		} else {
			key, value = next()
		}
	} else {
		key, value = cursor.Seek(low)
	}
	for key != nil && bytes.Compare(key, low) >= 0 && bytes.Compare(key, high) < 0 && visit(string(key[len(s.prefix):]), value) {
		key, value = next()
	}
	return nil
}

func first(key, _ []byte) []byte { return key }

// Work is indexed twice: among its scope's records by name, and in the due bucket by time.
func (s *scoped) workKey(kind store.Kind, key string) []byte {
	return []byte(s.prefix + "\x00" + string(kind) + "\x00" + key)
}

func (s *scoped) DueAt(kind store.Kind, key string) (time.Time, error) {
	return parseTime(s.records.Get(s.workKey(kind, key))), nil
}

func (s *scoped) SetDue(kind store.Kind, key string, at time.Time) error {
	work := s.workKey(kind, key)
	var when []byte
	if !at.IsZero() {
		when = binary.BigEndian.AppendUint64(nil, uint64(max(at.UnixMicro(), 1)))
	}
	old := s.records.Get(work)
	if bytes.Equal(old, when) {
		return nil
	}
	if old != nil {
		if err := s.set(s.due, slices.Concat(old, work), nil); err != nil {
			return err
		}
	}
	if when != nil {
		if err := s.set(s.due, slices.Concat(when, work), []byte{1}); err != nil {
			return err
		}
	}
	return s.set(s.records, work, when)
}

func parseTime(raw []byte) time.Time {
	if len(raw) < 8 {
		return time.Time{}
	}
	return time.UnixMicro(int64(binary.BigEndian.Uint64(raw)))
}

func parseDueKey(key []byte) (store.Wake, error) {
	fields := strings.SplitN(string(key[min(8, len(key)):]), "\x00", 4)
	if len(fields) != 4 {
		return store.Wake{}, fmt.Errorf("damaged entry in the index of due work: %q", key)
	}
	work := store.Work{Chat: chat.ID(fields[0]), Kind: store.Kind(fields[2]), Key: fields[3]}
	return store.Wake{Work: work, At: parseTime(key)}, nil
}
