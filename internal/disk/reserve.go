package disk

import (
	"os"
	"path/filepath"
	"sync"
)

// The reserve is given up a piece at a time, since a runaway writer takes whatever comes free until it is stopped.
const (
	largestPiece = 4 << 20
	// Of the whole, the last pieces are the database's, those before them are for the
	// bot's own small files, and the first are for the chats that did not fill the disk.
	forDatabase, forBot, allPieces = 4, 8, 14
)

// Reserve is a file that only holds room. A fast writer can use up the margin before it is noticed
// and stopped, but not this file's room. A nil Reserve holds nothing. Processes may share the file.
type Reserve struct {
	path string
	// Low receives when the disk has been found full.
	Low chan struct{}
	// Short receives the size of a file that was larger than the room left.
	Short chan int64

	mu    sync.Mutex
	whole bool
}

// NewReserve returns the reserve at a path. It takes no room until Look is called.
func NewReserve(path string) *Reserve {
	return &Reserve{path: path, Low: make(chan struct{}, 1), Short: make(chan int64, 1)}
}

func (s Space) piece() int64 { return min(s.Margin()/8, largestPiece) }

// Tight reports whether so little is spare that Modest chats are treated apart.
func (s Space) Tight() bool { return s.Spare() < s.Margin() }

// Modest reports whether a chat that holds so many bytes has not filled the disk, and so may use most of the margin.
func (s Space) Modest(held int64) bool { return held < s.Size/16 && !s.Crowded }

// SpareForModest is Spare for such a chat.
func (s Space) SpareForModest() int64 { return s.Free - s.piece() }

// Look measures the disk. If it is full, a piece of the reserve is given up for
// the bot's own small files. If there is room, the reserve is taken back.
func (r *Reserve) Look() Space {
	if r == nil {
		return Space{}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	space := Measure(filepath.Dir(r.path))
	if r.whole && space.Spare() > 0 {
		return space
	}
	held, piece := r.held(), space.piece()
	full := allPieces * piece
	switch {
	case space.Free < piece/2 && held-piece >= forDatabase*piece:
		_ = os.Truncate(r.path, held-piece)
	case held < full && space.Spare() > full-held:
		r.grow(held, full-held)
	case held < forBot*piece && space.Free > 3*piece:
		r.grow(held, min(forBot*piece-held, space.Free-2*piece))
	}
	r.whole = r.held() >= full
	space = Measure(filepath.Dir(r.path))
	if space.Spare() <= 0 {
		r.Alarm()
	}
	return space
}

// Alarm says that the disk has been found full.
func (r *Reserve) Alarm() {
	if r != nil {
		select {
		case r.Low <- struct{}{}:
		default:
		}
	}
}

// Refused says that a file was larger than the room left.
func (r *Reserve) Refused(size int64) {
	if r != nil {
		select {
		case r.Short <- size:
		default:
		}
	}
}

// Lend makes so many bytes free on the disk, if the reserve holds what is
// lacking. It takes none back, and may keep its other callers waiting, until done is called.
func (r *Reserve) Lend(size int64) (done func()) {
	r.mu.Lock()
	space, held := Measure(filepath.Dir(r.path)), r.held()
	if space.Spare() > size+allPieces*space.piece() {
		r.mu.Unlock()
		return func() {}
	}
	if lacking := size - space.Free; lacking > 0 && lacking <= held {
		// A piece more covers rounding to blocks, and what others write meanwhile.
		r.whole = false
		_ = os.Truncate(r.path, max(0, held-lacking-space.piece()))
	}
	return r.mu.Unlock
}

// Share gives up the part that is for modest chats, if the disk has nothing else for them.
func (r *Reserve) Share(space Space) {
	if r != nil && space.Free < 2*space.piece() {
		r.Give(r.held() - forBot*space.piece())
	}
}

// Give gives up so many bytes, and reports whether it had any.
func (r *Reserve) Give(size int64) bool {
	if r == nil {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	held := r.held()
	r.whole = false
	return held > 0 && size > 0 && os.Truncate(r.path, max(0, held-size)) == nil
}

func (r *Reserve) held() int64 {
	info, err := os.Stat(r.path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// grow adds to the file. If that fails, the next Look tries again.
func (r *Reserve) grow(from, size int64) {
	if file, err := os.OpenFile(r.path, os.O_WRONLY|os.O_CREATE, 0o600); err == nil {
		_ = Allocate(file, from, size)
		file.Close()
	}
}
