package boltdb

import (
	"bytes"
	"errors"
	"os"
	"slices"
)

const (
	// inspectPages bounds the look at start-up, so that a large database starts as fast as a small one.
	inspectPages = 1000
	// checkPages is how many pages a full check reads in one transaction, since a long one holds up growth.
	checkPages = 4000
)

// inspect takes a quick look at a file. A usable one can be written to, whatever else is wrong.
func inspect(raw *os.File) (usable bool, flaw error) {
	metas := readMetas(raw)
	if len(metas) == 0 {
		return false, errors.New("it has no header")
	}
	p := pagesOf(raw, metas[0])
	records, due, found := p.buckets(metas[0].top)
	free, _, err := p.free(metas[0])
	switch {
	case p.count < metas[0].pages:
		return false, errors.New("it is cut short")
	case !found:
		return false, errors.New("its first page cannot be read")
	case err != nil:
		return false, errors.New("its list of free pages cannot be read")
	case len(metas) == 1:
		return true, errors.New("one of its two headers cannot be read")
	}
	for _, t := range []tree{due, records} {
		if _, err := checkSome(t, nil, inspectPages, free, nil); errors.Is(err, errListed) {
			return false, errors.New("its list of free pages is wrong")
		} else if err != nil {
			return true, errors.New("a page cannot be read")
		}
	}
	return true, nil
}

var errListed = errors.New("a page is both free and in use")

// checkSome checks a tree from a key on, and returns where to go on from, or nil at its end.
func checkSome(t tree, from []byte, budget int, free []uint64, sound func(key, value []byte) bool) (next []byte, err error) {
	var flaw error
	err = t.walk(walk{keyRange: keyRange{from: from}, page: func(n node, within keyRange) bool {
		if i, _ := slices.BinarySearch(free, n.id); n.id != 0 && i < len(free) && free[i] < n.id+t.pages.length(n) {
			flaw = errors.Join(errPage, errListed)
		}
		for i := 0; n.leaf && sound != nil && i < n.count; i++ {
			if !sound(n.entry(i)) {
				flaw = errPage
			}
		}
		budget -= int(t.pages.length(n))
		if n.leaf && budget <= 0 {
			next = bytes.Clone(within.to)
			return false
		}
		return flaw == nil
	}})
	return next, errors.Join(err, flaw)
}

func (p *pages) length(n node) uint64 { return uint64(int64(len(n.raw)) / p.size) }

// Check reads the whole database while others use it, and rebuilds it if it is
// damaged. If it was opened to read, or cannot be rebuilt, the damage is the error.
func (db *DB) Check() error {
	f := db.file.Load()
	err := db.check(f, true)
	switch {
	case f != db.file.Load():
		return nil // it has been rebuilt meanwhile
	case err == nil:
		db.unmended.Store(nil)
	case errors.Is(err, errPage):
		// Whoever asks may have made the room that the last try lacked.
		if last := db.unmended.Load(); last != nil {
			db.unmended.Store(&failure{err: last.err})
		}
		return db.rebuild(f, nil)
	}
	return err
}

// check looks at every page, and with values at what each record holds.
func (db *DB) check(f *file, values bool) error {
	for _, index := range []bool{true, false} {
		for from := []byte{}; from != nil; {
			err := db.atOneMoment(f, func(p *pages, head meta) error {
				records, due, found := p.buckets(head.top)
				free, _, err := p.free(head)
				if !found || err != nil || p.count < head.pages {
					return errPage
				}
				t, sound := records, func(key, value []byte) bool {
					if !soundEntry(key, value) {
						return false
					} else if _, rest, _ := bytes.Cut(key, []byte{0}); !isWork(rest) {
						return true
					}
					mark, _ := due.get(slices.Concat(value, key))
					return mark != nil
				}
				if index {
					t, sound = due, func(key, value []byte) bool {
						when, _ := records.get(key[min(8, len(key)):])
						return bytes.Equal(value, dueMark) && len(when) == 8 && bytes.HasPrefix(key, when)
					}
				}
				if !values {
					sound = nil
				}
				from, err = checkSome(t, from, checkPages, free, sound)
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// atOneMoment keeps the latest commit's pages from being used again while fn reads them.
func (db *DB) atOneMoment(f *file, fn func(*pages, meta) error) error {
	db.writing.Lock()
	head, err := f.head.Load(), f.restoreHead()
	if err != nil {
		db.writing.Unlock()
		return err
	}
	defer db.readers.enter(head)()
	tx, err := f.bolt.Begin(false)
	db.writing.Unlock()
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // It only reads.
	return fn(pagesOf(f.raw, *head), *head)
}
