package boltdb

import (
	"bytes"
	"math"
	"os"
	"slices"
)

// readablePages are the pages of a damaged file that hold records.
type readablePages struct {
	pages *pages
	// leaves are current. Strays may be old copies, since no freelist says otherwise.
	leaves, strays []place
	due            tree
	// gaps grows as the records are read.
	gaps []gap
	// trouble counts the pages that are not known to be whole and current.
	trouble int
	// behind means that the latest commit may be missing.
	behind bool
}

// place is a page, the keys that belong in it, and for a sound one those that it has.
type place struct {
	id, length  uint64
	within, has keyRange
	inline      node
	torn        bool
}

// gap is a range of keys that may have held records. If sure, there was one at its start.
type gap struct {
	keyRange
	sure bool
}

func (r keyRange) clone() keyRange { return keyRange{bytes.Clone(r.from), bytes.Clone(r.to)} }

func (r *readablePages) placeOf(n node, within keyRange) place {
	p := place{id: n.id, length: r.pages.length(n), within: within.clone()}
	if n.count > 0 {
		p.has = keyRange{n.key(0), only(n.key(n.count - 1)).to}.clone()
	}
	if n.id == 0 {
		p.inline = n
	}
	return p
}

func (r *readablePages) inGap(key []byte) bool {
	return slices.ContainsFunc(r.gaps, func(g gap) bool { return g.holds(key) })
}

// size is about the most that the records take in a new file.
func (r *readablePages) size() (total int64) {
	for _, p := range slices.Concat(r.leaves, r.strays) {
		total += int64(p.length) * r.pages.size
	}
	return total + total/8
}

// findReadable follows the tree as far as it goes, and then looks among the pages that are not free.
func findReadable(raw *os.File, metas []meta) *readablePages {
	r := &readablePages{}
	if len(metas) == 0 {
		r.behind, metas = true, []meta{guessMeta(raw)}
	}
	r.pages = pagesOf(raw, metas[0])
	s := search{readablePages: r, used: map[uint64]bool{}, broken: map[uint64]bool{}}
	s.follow(metas[0].top)
	if len(s.holes) == 0 {
		return r
	}
	free, length, err := r.pages.free(metas[0])
	listed := err == nil && !slices.ContainsFunc(free, func(id uint64) bool { return s.used[id] })
	if listed {
		s.use(metas[0].freelist, length)
		for _, id := range free {
			s.used[id] = true
		}
	}
	s.fillHoles(listed)
	// A commit writes its pages side by side, so they are often lost together. The one before may be whole.
	if len(metas) > 1 && (!listed || len(r.leaves) == 0) {
		if older := findReadable(raw, metas[1:]); older.trouble < r.trouble {
			older.behind = true
			return older
		}
	}
	return r
}

// guessMeta stands in for both meta pages. Of the top pages that commits have left, it takes the one with most below it.
func guessMeta(raw *os.File) meta {
	m := meta{pageSize: int64(os.Getpagesize()), pages: math.MaxUint64}
	p, most := pagesOf(raw, m), 0
	for id := uint64(2); id < p.count; id++ {
		if records, _, ok := p.buckets(id); ok {
			count := 0
			_ = records.scan(walk{hole: passOver}, func(_, _ []byte) bool {
				count++
				return true
			})
			if count > most {
				m.top, most = id, count
			}
		}
	}
	return m
}

func passOver(uint64, keyRange) bool { return true }

// search accounts for each page.
type search struct {
	*readablePages
	// used pages are free or have been reached. A broken one is pointed to and cannot be read.
	used, broken map[uint64]bool
	holes        []place
}

func (s *search) use(id, length uint64) {
	for i := range length {
		s.used[id+i] = true
	}
}

func (s *search) follow(top uint64) {
	records, due, ok := s.pages.buckets(top)
	s.used[top] = true
	if !ok {
		s.holes = []place{{}}
		return
	}
	s.due = due
	for i, t := range []tree{records, due} {
		_ = t.walk(walk{page: func(n node, within keyRange) bool {
			s.use(n.id, s.pages.length(n))
			if n.leaf && i == 0 {
				s.leaves = append(s.leaves, s.placeOf(n, within))
			}
			return true
		}, hole: func(id uint64, within keyRange) bool {
			s.broken[id] = true
			if i == 0 {
				s.holes = append(s.holes, place{id: id, within: within.clone()})
			}
			return true
		}})
	}
}

// fillHoles finds the pages below damaged branches, which are as sound as ever, and what is left of damaged leaves.
func (s *search) fillHoles(listed bool) {
	orphans, unread := s.orphans(listed)
	slices.SortFunc(orphans, func(a, b place) int { return bytes.Compare(a.has.from, b.has.from) })
	var branches []keyRange
	for _, hole := range s.holes {
		i, _ := slices.BinarySearchFunc(orphans, hole.within.from, func(p place, key []byte) int { return bytes.Compare(p.has.from, key) })
		below := i < len(orphans) && hole.within.holds(orphans[i].has.from)
		if hole.torn && below { // The last child of an orphan ends where the next leaf begins.
			hole.within.to, below = orphans[i].has.from, false
		}
		n, whole := s.pages.node(hole.id)
		torn := s.pages.tornLeaf(hole.id)
		switch {
		case whole && !n.flagged() && n.count > 0 && !s.used[hole.id] && listed: // Its parent's key is garbled.
		case !s.used[hole.id] && torn.holdsRecords():
			hole.torn, hole.length = true, s.pages.length(torn)
			s.leaves = append(s.leaves, hole)
			s.trouble++
			s.use(hole.id, hole.length)
		case below && listed:
			branches = append(branches, hole.within)
		default:
			s.gaps = append(s.gaps, gap{hole.within, !below})
			s.trouble++
		}
	}
	if !listed {
		s.strays = slices.DeleteFunc(orphans, func(p place) bool { return !s.inGap(p.has.from) })
		s.trouble += len(s.strays)
		return
	}
	s.leaves = append(s.leaves, orphans...)
	if slices.ContainsFunc(unread, func(id uint64) bool { return !s.used[id] && !s.broken[id] }) {
		s.addPossibleGaps(branches, orphans)
	}
}

// orphans returns the leaves of records that the tree did not reach, and the pages that cannot be read.
func (s *search) orphans(listed bool) (leaves []place, unread []uint64) {
	for id := uint64(2); id < s.pages.count; id++ {
		if s.used[id] {
			continue
		}
		n, ok := s.pages.node(id)
		if !ok || n.count == 0 || n.flagged() {
			unread = append(unread, id)
			continue
		}
		id += s.pages.length(n) - 1
		_, _, records := splitKey(n.key(0))
		if n.leaf && n.holdsRecords() {
			leaves = append(leaves, s.placeOf(n, keyRange{}))
		}
		for i := 0; listed && !n.leaf && i < n.count; i++ {
			if _, ok := s.pages.node(n.child(i)); ok {
				continue
			}
			hole := place{id: n.child(i), within: keyRange{from: n.key(i)}, torn: i+1 == n.count}
			if !hole.torn {
				hole.within.to = n.key(i + 1)
			}
			s.broken[hole.id] = true
			if records {
				s.holes = append(s.holes, hole)
			}
		}
	}
	return leaves, unread
}

// addPossibleGaps makes a gap wherever a page that nothing points to could have been.
func (s *search) addPossibleGaps(branches []keyRange, orphans []place) {
	for _, left := range branches {
		for _, p := range orphans {
			if left.holds(p.has.from) {
				s.gaps = append(s.gaps, gap{keyRange: keyRange{left.from, p.has.from}})
				left.from = p.has.to
			}
		}
		s.gaps = append(s.gaps, gap{keyRange: left})
		s.trouble++
	}
}

// longestTorn bounds what is read on the word of a damaged page.
const longestTorn = 128 << 20

// tornLeaf reads a page as a leaf without its header. Any of its elements may lie outside it.
func (p *pages) tornLeaf(id uint64) node {
	n := node{id: id, raw: p.read(id, 1), leaf: true}
	if n.raw == nil {
		return n
	}
	if whole := p.run(id); whole != nil && u16(whole[8:]) == leafPage {
		n.raw, n.count = whole, int(u16(whole[10:]))
	}
	// The first key follows the last element.
	if first := int(u32(n.raw[headerSize+4:])); first%elementSize == 0 && first > 0 && first < len(n.raw) {
		n.count = first / elementSize
	}
	n.count = min(n.count, (len(n.raw)-headerSize)/elementSize)
	if n.count > 0 {
		if _, _, end := n.span(n.count - 1); end > len(n.raw) && end < longestTorn {
			if longer := p.read(id, uint64((int64(end)+p.size-1)/p.size)); longer != nil {
				n.raw = longer
			}
		}
	}
	return n
}

// tornEntry is entry for a page that may be damaged. It gives nil for what lies outside.
func (n node) tornEntry(i int) (key, value []byte) {
	if _, _, end := n.span(i); end > len(n.raw) {
		return nil, nil
	}
	return n.entry(i)
}

func (n node) holdsRecords() bool {
	for i := range n.count {
		if key, value := n.tornEntry(i); keyShape.Match(key) && !bytes.Equal(value, dueMark) {
			return true
		}
	}
	return false
}
