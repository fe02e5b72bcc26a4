package outbox

import (
	"encoding/binary"
	"hash/fnv"
	"os"
	"sync"
)

const (
	tallySlots = 4096
	slotSize   = 16
)

// tally is a small file that counts how often each message in flight has left, so that the
// count outlives a kill. It is written as the request leaves and is never synced: a commit
// would slow every reply, and a kill during one would count a message that never left.
// An entry lost to a power cut, a full disk or a message with the same slot costs one more copy.
type tally struct {
	path string
	once sync.Once
	file *os.File // nil, whose methods only fail, if it cannot be opened
}

// slot returns where an id's count is, and the mark that tells it from others with that place.
func (t *tally) slot(id string) (offset int64, mark uint64) {
	t.once.Do(func() { t.file, _ = os.OpenFile(t.path, os.O_RDWR|os.O_CREATE, 0o600) })
	hash := fnv.New64a()
	_, _ = hash.Write([]byte(id))
	mark = hash.Sum64()
	return int64(mark%tallySlots) * slotSize, mark
}

func (t *tally) get(id string) int {
	offset, mark := t.slot(id)
	var entry [slotSize]byte
	if _, err := t.file.ReadAt(entry[:], offset); err != nil || binary.BigEndian.Uint64(entry[:]) != mark {
		return 0
	}
	return int(entry[8])
}

func (t *tally) set(id string, count int) {
	offset, mark := t.slot(id)
	entry := [slotSize]byte{8: byte(count)}
	binary.BigEndian.PutUint64(entry[:], mark)
	_, _ = t.file.WriteAt(entry[:], offset)
}
