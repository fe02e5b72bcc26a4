package boltdb

import (
	"bytes"
	"errors"
	"maps"
	"slices"

	"go.etcd.io/bbolt"

	"remora/internal/chat"
	"remora/store"
)

const pourBytes = 1 << 20

// recordCopier moves the records of a damaged file into an empty database.
type recordCopier struct {
	*readablePages
	into *bbolt.DB
	// bad holds keys to leave out.
	bad map[string]bool

	batch  [][2][]byte
	bytes  int
	scopes map[chat.ID]bool
	// work holds when each piece is due, by its key among the records.
	work map[string][]byte
}

// copyRecords returns what the scopes lost, having mended them.
func copyRecords(found *readablePages, into *bbolt.DB, bad map[string]bool, people store.Roster) (losses []store.Loss, err error) {
	if len(found.leaves)+len(found.strays) == 0 {
		return nil, errors.New("nothing in it can be read")
	}
	p := &recordCopier{readablePages: found, into: into, bad: bad, scopes: map[chat.ID]bool{store.Global: true}, work: map[string][]byte{}}
	if err := into.Update(createBuckets); err != nil {
		return nil, err
	}
	for i, leaf := range slices.Concat(p.leaves, p.strays) {
		p.take(leaf, i >= len(p.leaves))
		if p.bytes > pourBytes {
			if err := into.Update(p.flush); err != nil {
				return nil, err
			}
		}
	}
	p.takeIndex()
	p.findNames()
	err = errors.Join(into.Update(p.flush), into.Update(p.index))
	for _, scope := range slices.Sorted(maps.Keys(p.scopes)) {
		if gaps := p.gapsIn(scope); err == nil && (len(gaps) > 0 || p.behind) {
			err = into.Update(func(tx *bbolt.Tx) error {
				loss, err := store.Mend(newScopeTx(tx, scope), scope, gaps, p.behind, people)
				if len(loss.Kinds) > 0 {
					losses = append(losses, loss)
				}
				return err
			})
		}
	}
	return losses, err
}

// take keeps a leaf's sound records, and notes a gap for the others.
func (p *recordCopier) take(leaf place, stray bool) {
	n := leaf.inline
	if leaf.id != 0 {
		var ok bool
		if n, ok = p.pages.node(leaf.id); !ok || leaf.torn {
			n = p.pages.tornLeaf(leaf.id)
		}
	}
	// open is the start of a gap that the next good key will end.
	open, lacking := gap{keyRange{from: leaf.within.from}, true}, n.count == 0 && leaf.length > 0 && leaf.has.from != nil
	if leaf.within.from == nil && leaf.within.to == nil && leaf.has.from != nil {
		open.from, leaf.within.to = leaf.has.from, leaf.has.to
	}
	for i := range n.count {
		key, value := n.tornEntry(i)
		scope, rest, ok := splitKey(key)
		if !ok || leaf.torn && !leaf.within.holds(key) {
			lacking = true
			continue
		}
		if lacking && !stray {
			open.to = key
			p.lose(open)
		}
		open, lacking = gap{keyRange: keyRange{from: only(key).to}}, false
		switch sound := soundEntry(key, value) && !p.bad[string(key)]; {
		case stray && (!sound || !store.Lasting(rest)):
		case !sound:
			p.lose(gap{only(key), true})
		case isWork(rest):
			p.scopes[scope], p.work[string(key)] = true, bytes.Clone(value)
		default:
			p.scopes[scope], p.batch, p.bytes = true, append(p.batch, [2][]byte{key, value}), p.bytes+len(key)+len(value)
		}
	}
	if lacking && !stray {
		open.to = leaf.within.to
		p.lose(open)
	}
}

func (p *recordCopier) lose(g gap) { p.gaps = append(p.gaps, gap{g.clone(), g.sure}) }

// takeIndex brings back, from the due bucket, the work whose record was lost.
func (p *recordCopier) takeIndex() {
	if p.due.pages == nil {
		return
	}
	_ = p.due.scan(walk{hole: passOver}, func(key, _ []byte) bool {
		when, work := key[:min(8, len(key))], key[min(8, len(key)):]
		scope, rest, ok := splitKey(work)
		known := p.work[string(work)]
		// Where the two disagree, early does no harm.
		if ok && isWork(rest) && (bytes.Compare(when, known) < 0 || known == nil && p.inGap(work)) {
			p.scopes[scope], p.work[string(work)] = true, bytes.Clone(when)
		}
		return true
	})
}

func (p *recordCopier) inGap(key []byte) bool {
	return slices.ContainsFunc(p.gaps, func(g gap) bool { return g.holds(key) })
}

// findNames looks in every page, old copies too, for chats of which no record is left, so that they can be told.
func (p *recordCopier) findNames() {
	for id := uint64(2); id < p.pages.count && len(p.gaps) > 0; id++ {
		n, ok := p.pages.node(id)
		for i := 0; ok && i < n.count; i++ {
			key, value := n.entry(i)
			if bytes.Equal(value, dueMark) {
				key = key[min(8, len(key)):]
			}
			if scope, _, _ := bytes.Cut(key, []byte{0}); !p.scopes[chat.ID(scope)] && keyShape.Match(key) && p.inGap(key) {
				p.scopes[chat.ID(scope)] = true
			}
		}
	}
}

func (p *recordCopier) flush(tx *bbolt.Tx) (err error) {
	records := tx.Bucket(recordsBucket)
	records.FillPercent = 0.9
	for _, e := range p.batch {
		if records.Get(e[0]) == nil {
			err = errors.Join(err, records.Put(e[0], e[1]))
		}
	}
	p.batch, p.bytes = nil, 0
	return err
}

// index writes the due work. bbolt is quick only if a large commit's keys come in order.
func (p *recordCopier) index(tx *bbolt.Tx) (err error) {
	var entries [][]byte
	for _, work := range slices.Sorted(maps.Keys(p.work)) {
		entries = append(entries, slices.Concat(p.work[work], []byte(work)))
		err = errors.Join(err, tx.Bucket(recordsBucket).Put([]byte(work), p.work[work]))
	}
	slices.SortFunc(entries, bytes.Compare)
	for _, entry := range entries {
		err = errors.Join(err, tx.Bucket(dueBucket).Put(entry, dueMark))
	}
	return err
}

// gapsIn returns the gaps as far as they lie in a scope.
func (p *recordCopier) gapsIn(scope chat.ID) (gaps []store.Gap) {
	prefix, end := []byte(scope+"\x00"), []byte(scope+"\x01")
	for _, g := range p.gaps {
		if bytes.Compare(g.from, end) >= 0 || g.to != nil && bytes.Compare(g.to, prefix) <= 0 {
			continue
		}
		in := store.Gap{To: "\xff"}
		if from, inside := bytes.CutPrefix(g.from, prefix); inside && len(from) > 0 {
			in.From, in.Sure = string(from), g.sure && !isWork(from)
		}
		if to, inside := bytes.CutPrefix(g.to, prefix); inside {
			in.To = string(to)
		}
		if in.From < in.To {
			gaps = append(gaps, in)
		}
	}
	return gaps
}
