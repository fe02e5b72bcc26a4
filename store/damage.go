package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"regexp"
	"strings"
	"unicode/utf8"

	"remora/internal/chat"
	"remora/locales"
)

// ErrDamaged marks a failure to read what was stored. The damage has
// been mended if that could be done, so the transaction is worth one more try.
var ErrDamaged = errors.New("is damaged")

// plainDamage is damage as a chat or a model is told of it. Only the log gets the cause.
type plainDamage struct{ cause error }

var errUnreadable = locales.New("damage.unreadable")

func (d plainDamage) Error() string        { return errUnreadable.Error() }
func (d plainDamage) Unwrap() []error      { return []error{errUnreadable, d.cause} }
func (d plainDamage) LogValue() slog.Value { return slog.StringValue(d.cause.Error()) }

// hideCause wraps damage in plainDamage, and leaves any other error as it is.
func hideCause(err error) error {
	if errors.Is(err, ErrDamaged) && !errors.Is(err, errUnreadable) {
		return plainDamage{err}
	}
	return err
}

// Rebuilder is a Backend that mends itself by building its storage anew.
type Rebuilder interface {
	// Rebuild leaves out the records that are not Sound, and those named, which hold the wrong sort of value.
	Rebuild(scope chat.ID, bad []string) error
}

// setAside keeps, in a backend that cannot be rebuilt, the bytes of records that could not be read.
const setAside = "set_aside"

var (
	tableName = regexp.MustCompile(`^[a-z][a-z0-9_-]*` + sep)
	// verbatim are the fields that are saved as they came, and so may hold broken characters.
	verbatim = regexp.MustCompile(`"(?:native|schema)":`)
)

// Sound reports whether a key and value could be a record's.
func Sound(key, value []byte) bool {
	return tableName.Match(key) && json.Valid(value) && (utf8.Valid(value) || verbatim.Match(value))
}

// OnLoss has fn told of what was set aside in a backend that is no Rebuilder. Call it before the store is shared.
func (s *Store) OnLoss(fn func(Loss)) { s.onLoss = fn }

// unreadable notes a damaged record. A reader goes on without it; a writer might act on its absence, and fails.
func (tx *Tx) unreadable(key string, cause error) {
	tx.bad = append(tx.bad, key)
	if !tx.reading {
		tx.err = damagedRecord(key, cause)
	}
}

func damagedRecord(key string, cause error) error {
	table, _, _ := strings.Cut(key, sep)
	return fmt.Errorf("a record in %s %w: %w", table, ErrDamaged, cause)
}

// mend removes the records that a transaction could not read, and returns how that transaction ends.
func (s *Store) mend(ctx context.Context, tx *Tx, ended error) error {
	if len(tx.bad) == 0 {
		return hideCause(ended)
	}
	var err error
	if backend, ok := s.backend.(Rebuilder); ok {
		err = backend.Rebuild(tx.scope, tx.bad)
	} else {
		err = s.mendInPlace(context.WithoutCancel(ctx), tx.scope, tx.bad)
	}
	if err != nil {
		ended = damagedRecord(tx.bad[0], err)
	}
	return hideCause(ended)
}

func (s *Store) mendInPlace(ctx context.Context, scope chat.ID, bad []string) error {
	var loss Loss
	fix := &Tx{scope: scope}
	err := s.backend.Update(ctx, scope, func(kv KV) error {
		fix.kv = kv
		// Other damaged records go too, so that the chat is told once.
		fix.scan("\x01", "\xff", false, func(key string, value []byte) bool {
			if tableName.MatchString(key) && !Sound([]byte(key), value) {
				bad = append(bad, key)
			}
			return true
		})
		var gaps []Gap
		for _, key := range bad {
			raw, err := kv.Get(key)
			if err != nil {
				return err
			} else if raw != nil {
				Table[string, []byte]{setAside}.Put(fix, strings.ReplaceAll(key, sep, "/"), raw)
				fix.do(func() error { return kv.Delete(key) })
				gaps = append(gaps, Gap{From: key, To: key + "\x00", Sure: true})
			}
		}
		loss = fix.mend(gaps, false, nil)
		return fix.err
	})
	if err != nil || len(loss.Kinds) == 0 {
		return err
	}
	for _, wake := range fix.wakes {
		s.onWake(wake)
	}
	s.onLoss(loss)
	return nil
}

// WakeAll announces all due work anew, as after a rebuild has added some.
func (s *Store) WakeAll(ctx context.Context) error {
	var wakes []Wake
	err := s.Due(ctx, func(wake Wake) bool {
		wakes = append(wakes, wake)
		return true
	})
	for _, wake := range wakes {
		s.onWake(wake)
	}
	return err
}
