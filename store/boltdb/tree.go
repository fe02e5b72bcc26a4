package boltdb

import (
	"bytes"
	"slices"
	"sort"
)

// deepest ends a walk round a loop of garbled pointers.
const deepest = 32

// tree is a bucket. A small one has no page of its own, and lies inline in the top page.
type tree struct {
	pages  *pages
	root   uint64
	inline node
}

// buckets reads the top page.
func (p *pages) buckets(top uint64) (records, due tree, ok bool) {
	n, ok := p.node(top)
	if !ok || !n.leaf || n.count != 2 {
		return records, due, false
	}
	bucket := func(i int, name []byte) (tree, bool) {
		key, value := n.entry(i)
		if !bytes.Equal(key, name) || len(value) < 16 || u32(n.raw[headerSize+i*elementSize:]) != 1 {
			return tree{}, false
		}
		inline, used := parse(0, value[16:])
		return tree{p, u64(value), inline}, u64(value) != 0 || used == len(value)-16 && used > 0 && inline.leaf
	}
	due, dueOK := bucket(0, dueBucket)
	records, recordsOK := bucket(1, recordsBucket)
	return records, due, dueOK && recordsOK
}

// keyRange is [from, to). A nil end is open.
type keyRange struct{ from, to []byte }

func only(key []byte) keyRange { return keyRange{key, append(slices.Clip(key), 0)} }

func (r keyRange) holds(key []byte) bool {
	return bytes.Compare(key, r.from) >= 0 && (r.to == nil || bytes.Compare(key, r.to) < 0)
}

// walk goes over the pages that could hold a range of keys.
type walk struct {
	keyRange
	backwards bool
	// near takes in the pages beside them, which a deletion may merge them with.
	near bool
	// page sees each sound page, and hole each damaged one, with the keys that belong
	// there. Either ends the walk by returning false; with no hole, damage ends it.
	page func(n node, within keyRange) bool
	hole func(id uint64, within keyRange) bool

	damaged bool
}

// walk returns errPage if it met damage.
func (t tree) walk(w walk) error {
	return guarded(func() error {
		t.descend(&w, t.root, keyRange{}, 0)
		if w.damaged {
			return errPage
		}
		return nil
	})
}

func (t tree) sound(id uint64, within keyRange, depth int) (node, bool) {
	n, ok := t.inline, true
	if id != 0 || depth > 0 {
		n, ok = t.pages.node(id)
	}
	if !ok || depth > deepest || n.flagged() {
		return n, false
	} else if n.count == 0 {
		return n, depth == 0
	}
	return n, within.holds(n.key(0)) && within.holds(n.key(n.count-1))
}

func (t tree) descend(w *walk, id uint64, within keyRange, depth int) (more bool) {
	n, ok := t.sound(id, within, depth)
	if !ok {
		w.damaged = true
		return w.hole != nil && w.hole(id, within)
	}
	if w.page != nil && !w.page(n, within) {
		return false
	} else if n.leaf {
		return true
	}
	// A key below the first belongs to the first child.
	first, end := n.seek(w.from), n.end(w.to)
	if first == n.count || !bytes.Equal(n.key(first), w.from) {
		first = max(first-1, 0)
	}
	end = max(end, first+1)
	if w.near {
		first, end = max(first-1, 0), min(end+1, n.count)
	}
	for step := range end - first {
		i := w.index(first, end, step)
		below := keyRange{n.key(i), within.to}
		if i+1 < n.count {
			below.to = n.key(i + 1)
		}
		if !t.descend(w, n.child(i), below, depth+1) {
			return false
		}
	}
	return true
}

// seek returns the first element whose key is not below key.
func (n node) seek(key []byte) int {
	return sort.Search(n.count, func(i int) bool { return bytes.Compare(n.key(i), key) >= 0 })
}

func (n node) end(to []byte) int {
	if to == nil {
		return n.count
	}
	return n.seek(to)
}

// index returns the element of [first, end) that the walk is at after so many steps.
func (w *walk) index(first, end, step int) int {
	if w.backwards {
		return end - 1 - step
	}
	return first + step
}

// scan is walk for the records in the range.
func (t tree) scan(w walk, visit func(key, value []byte) bool) error {
	w.page = func(n node, _ keyRange) bool {
		if n.leaf {
			first, end := n.seek(w.from), n.end(w.to)
			for step := range end - first {
				if !visit(n.entry(w.index(first, end, step))) {
					return false
				}
			}
		}
		return true
	}
	return t.walk(w)
}

func (t tree) get(key []byte) (value []byte, err error) {
	err = t.scan(walk{keyRange: only(key)}, func(_, found []byte) bool {
		value = found
		return false
	})
	return value, err
}
