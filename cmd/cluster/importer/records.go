package importer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"

	"remora/internal/chat"
	"remora/internal/datadir"
	"remora/store"
)

const (
	// A page keeps each transaction short, however large its chat is.
	pageRecords, pageBytes = 1000, 4 << 20
	chatsAtOnce            = 4
)

// transfer copies records between backends.
type transfer struct {
	from, to store.Backend
	data     string
}

type record struct {
	key   string
	value []byte
}

func eachPage(ctx context.Context, db store.Backend, scope chat.ID, use func([]record) error) error {
	// Below the tables, bbolt keeps its due work.
	for from := "\x01"; ; {
		var page []record
		size := 0
		err := db.View(ctx, scope, func(kv store.KV) error {
			return kv.Scan(from, "\xff", false, func(key string, value []byte) bool {
				if scope != store.Global || key != markKey {
					page = append(page, record{key, bytes.Clone(value)})
					size += len(value)
				}
				return len(page) < pageRecords && size < pageBytes
			})
		})
		if err := errors.Join(err, ctx.Err()); err != nil || len(page) == 0 {
			return err
		}
		if err := use(page); err != nil {
			return err
		}
		from = page[len(page)-1].key + "\x00"
	}
}

func eachScope(ctx context.Context, db store.Backend, do func(context.Context, chat.ID) error) error {
	chats, err := db.Chats(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(chatsAtOnce)
	for _, scope := range append(chats, store.Global) {
		group.Go(func() error { return do(ctx, scope) })
	}
	return group.Wait()
}

func dueWork(ctx context.Context, db store.Backend) (byChat map[chat.ID][]store.Wake, n int, err error) {
	byChat = map[chat.ID][]store.Wake{}
	err = db.Due(ctx, func(wake store.Wake) bool {
		byChat[wake.Chat] = append(byChat[wake.Chat], wake)
		n++
		return true
	})
	return byChat, n, err
}

func (t transfer) relocate(value []byte) []byte { return datadir.Relocate(value, t.data) }

// copy starts afresh, since the source may have been used since an earlier try.
func (t transfer) copy(ctx context.Context) error {
	remove := func(kv store.KV, r record) error { return kv.Delete(r.key) }
	if err := t.write(ctx, t.to, remove, func(time.Time) time.Time { return time.Time{} }); err != nil {
		return err
	}
	put := func(kv store.KV, r record) error { return kv.Put(r.key, t.relocate(r.value)) }
	return t.write(ctx, t.from, put, func(at time.Time) time.Time { return at })
}

// write applies each of db's records to the target, and makes its work due there when due says; zero is never.
func (t transfer) write(ctx context.Context, db store.Backend, apply func(store.KV, record) error, due func(time.Time) time.Time) error {
	work, _, err := dueWork(ctx, db)
	if err != nil {
		return err
	}
	return eachScope(ctx, db, func(ctx context.Context, scope chat.ID) error {
		err := eachPage(ctx, db, scope, func(records []record) error {
			return t.to.Update(ctx, scope, func(kv store.KV) (err error) {
				for _, r := range records {
					err = errors.Join(err, apply(kv, r))
				}
				return err
			})
		})
		if err != nil || len(work[scope]) == 0 {
			return err
		}
		return t.to.Update(ctx, scope, func(kv store.KV) (err error) {
			for _, wake := range work[scope] {
				err = errors.Join(err, kv.SetDue(wake.Kind, wake.Key, due(wake.At)))
			}
			return err
		})
	})
}

// verify reads everything back.
func (t transfer) verify(ctx context.Context) (records, due int, err error) {
	wanted, due, err1 := dueWork(ctx, t.from)
	found, _, err2 := dueWork(ctx, t.to)
	if err := errors.Join(err1, err2); err != nil {
		return 0, 0, err
	}
	var total atomic.Int64
	err = eachScope(ctx, t.from, func(ctx context.Context, scope chat.ID) error {
		want, n, err1 := digest(ctx, t.from, scope, t.relocate)
		got, _, err2 := digest(ctx, t.to, scope, func(value []byte) []byte { return value })
		if err := errors.Join(err1, err2); err != nil {
			return err
		}
		total.Add(n)
		sameWake := func(a, b store.Wake) bool { return a.Work == b.Work && a.At.Equal(b.At) }
		if want != got || !slices.EqualFunc(wanted[scope], found[scope], sameWake) {
			return fmt.Errorf("the records of %q did not arrive as they were sent", scope)
		}
		return nil
	})
	return int(total.Load()), due, err
}

func digest(ctx context.Context, db store.Backend, scope chat.ID, value func([]byte) []byte) (sum string, n int64, err error) {
	hash := sha256.New()
	err = eachPage(ctx, db, scope, func(records []record) error {
		for _, r := range records {
			fmt.Fprintf(hash, "%q %x\n", r.key, sha256.Sum256(value(r.value)))
			n++
		}
		return nil
	})
	return string(hash.Sum(nil)), n, err
}
