package boltdb

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"hash/fnv"
	"os"
	"runtime/debug"
	"slices"

	"remora/store"
)

// bbolt trusts its file: a garbled page can make it panic, allocate gigabytes or miss a record in
// silence, and it cannot read past one. So its format, version 2, is read here too, trusting nothing.
const (
	headerSize, elementSize = 16, 16
	metaSize                = headerSize + 64
	magic, version          = 0xED0CDAED, 2

	branchPage, leafPage, freelistPage = 0x01, 0x02, 0x10
)

var (
	u16, u32, u64 = binary.NativeEndian.Uint16, binary.NativeEndian.Uint32, binary.NativeEndian.Uint64

	errPage = fmt.Errorf("a page of the database %w", store.ErrDamaged)
)

// meta is one of the two first pages, which take turns to say where a commit's pages are.
type meta struct {
	raw                        [metaSize]byte
	pageSize                   int64
	top, freelist, pages, txid uint64
}

func readMeta(file *os.File, offset int64) (m meta, ok bool) {
	_, err := file.ReadAt(m.raw[:], offset)
	b, sum := m.raw[headerSize:], fnv.New64a()
	_, _ = sum.Write(b[:56])
	m.pageSize, m.top, m.freelist, m.pages, m.txid = int64(u32(b[8:])), u64(b[16:]), u64(b[32:]), u64(b[40:]), u64(b[48:])
	return m, err == nil && u32(b) == magic && u32(b[4:]) == version && u64(b[56:]) == sum.Sum64()
}

func (m meta) offset() int64 { return int64(m.txid%2) * m.pageSize }

// readMetas returns those that are whole, newest first.
func readMetas(file *os.File) (metas []meta) {
	if m, ok := readMeta(file, 0); ok {
		metas = append(metas, m)
	}
	for size := int64(1 << 10); size <= 1<<16; size *= 2 {
		if m, ok := readMeta(file, size); ok && m.pageSize == size {
			metas = append(metas, m)
			break
		}
	}
	if len(metas) == 2 && metas[1].txid > metas[0].txid {
		slices.Reverse(metas)
	}
	return metas
}

// pages reads from mapped if it is set, and else from file, which keeps a long walk out of the process's memory.
type pages struct {
	file   *os.File
	mapped []byte
	size   int64
	count  uint64
	recent [16]node
}

func pagesOf(file *os.File, m meta) *pages {
	p := &pages{file: file, size: m.pageSize}
	if info, err := file.Stat(); err == nil {
		p.count = min(m.pages, uint64(info.Size()/m.pageSize))
	}
	return p
}

// read returns nil unless the pages exist and can be read.
func (p *pages) read(id, count uint64) []byte {
	if id < 2 || id >= p.count || count > p.count-id {
		return nil
	}
	from, to := int64(id)*p.size, int64(id+count)*p.size
	if p.mapped != nil {
		return p.mapped[from:to]
	}
	raw := make([]byte, to-from)
	if _, err := p.file.ReadAt(raw, from); err != nil {
		return nil
	}
	return raw
}

// run returns a page with those that it overflows into, or nil.
func (p *pages) run(id uint64) []byte {
	raw := p.read(id, 1)
	if raw == nil || u64(raw) != id {
		return nil
	} else if overflow := u32(raw[12:]); overflow > 0 {
		return p.read(id, 1+uint64(overflow))
	}
	return raw
}

// node is a page of a tree. Its accessors need one that parse has passed.
type node struct {
	id    uint64
	raw   []byte
	count int
	leaf  bool
}

func (p *pages) node(id uint64) (node, bool) {
	cached := &p.recent[id%uint64(len(p.recent))]
	if cached.raw != nil && cached.id == id {
		return *cached, true
	}
	n, used := parse(id, p.run(id))
	if used == 0 || n.count == 0 && u64(n.raw[headerSize:]) != 0 || int64(len(n.raw)-used) > p.size {
		return node{}, false
	}
	*cached = n
	return n, true
}

// parse returns how many bytes a page uses, or zero unless its elements lie end to end within it, in order.
func parse(id uint64, raw []byte) (n node, used int) {
	if len(raw) < headerSize || u16(raw[8:]) != leafPage && u16(raw[8:]) != branchPage {
		return n, 0
	}
	n = node{id, raw, int(u16(raw[10:])), u16(raw[8:]) == leafPage}
	used = headerSize + n.count*elementSize
	if used > len(raw) || n.count == 0 && !n.leaf {
		return n, 0
	}
	var last []byte
	for i := range n.count {
		key, value, end := n.span(i)
		if key != used || value == key || end > len(raw) || bytes.Compare(last, raw[key:value]) >= 0 {
			return n, 0
		}
		last, used = raw[key:value], end
	}
	return n, used
}

// span returns where an element's key and value begin, and where it ends.
func (n node) span(i int) (key, value, end int) {
	at := headerSize + i*elementSize
	e := n.raw[at : at+elementSize]
	if !n.leaf {
		key = at + int(u32(e))
		value = key + int(u32(e[4:]))
		return key, value, value
	}
	key = at + int(u32(e[4:]))
	value = key + int(u32(e[8:]))
	return key, value, value + int(u32(e[12:]))
}

func (n node) entry(i int) (key, value []byte) {
	k, v, end := n.span(i)
	return n.raw[k:v:v], n.raw[v:end:end]
}

func (n node) key(i int) []byte {
	key, _ := n.entry(i)
	return key
}

func (n node) child(i int) uint64 { return u64(n.raw[headerSize+i*elementSize+8:]) }

// flagged reports whether any of a leaf's elements claims to be more than a record.
func (n node) flagged() bool {
	for i := 0; n.leaf && i < n.count; i++ {
		if u32(n.raw[headerSize+i*elementSize:]) != 0 {
			return true
		}
	}
	return false
}

// free returns the pages that a freelist names, in order, and how many it takes itself.
func (p *pages) free(m meta) (ids []uint64, length uint64, err error) {
	raw := p.run(m.freelist)
	if raw == nil || u16(raw[8:]) != freelistPage {
		return nil, 0, errPage
	}
	count, list := uint64(u16(raw[10:])), raw[headerSize:]
	if count == 0xFFFF {
		count, list = u64(list), list[8:]
	}
	if count > uint64(len(list)/8) || !blank(list[count*8:]) {
		return nil, 0, errPage
	}
	for last := uint64(1); uint64(len(ids)) < count; list = list[8:] {
		if u64(list) <= last || u64(list) >= m.pages {
			return nil, 0, errPage
		}
		last = u64(list)
		ids = append(ids, last)
	}
	return ids, uint64(int64(len(raw)) / p.size), nil
}

func blank(raw []byte) bool { return bytes.Count(raw, []byte{0}) == len(raw) }

// guarded turns a fault in the mapped file, as on a bad sector, into errPage. Other panics go on.
func guarded(read func() error) (err error) {
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true))
	defer func() {
		fault := recover()
		if _, inMemory := fault.(interface{ Addr() uintptr }); inMemory {
			err = errPage
		} else if fault != nil {
			panic(fault)
		}
	}()
	return read()
}
