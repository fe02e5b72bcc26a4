package procs

import (
	"bytes"
	"cmp"
	"math"
	"time"

	"remora/internal/sandbox"
)

const (
	logBytes = 96 << 10
	// timePerByte holds a process that prints without end to about 4 MB a second.
	timePerByte = 250 * time.Nanosecond
)

type logWriter struct{ *Proc }

func (w logWriter) Write(output []byte) (int, error) {
	w.change(func() {
		w.written += int64(len(output))
		w.log = append(w.log, output...)
		if len(w.log) > 2*logBytes {
			w.log = w.log[:copy(w.log, w.log[len(w.log)-logBytes:])]
		}
	})
	time.Sleep(time.Duration(len(output)) * timePerByte)
	return len(output), nil
}

// Log returns the last lines of output, or with zero all that is kept.
func (p *Proc) Log(lines int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.tail(lines)
}

// Read is Log, and also marks the output as read, so that Await waits for more.
func (p *Proc) Read(lines int) string {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.seen = p.written
	return p.tail(lines)
}

func (p *Proc) tail(lines int) string {
	log := bytes.TrimRight(p.log[max(0, len(p.log)-logBytes):], "\r\n")
	start := len(log)
	for left := cmp.Or(lines, math.MaxInt); left > 0 && start >= 0; left-- {
		start = bytes.LastIndexByte(log[:start], '\n')
	}
	return sandbox.Readable(log[start+1:])
}
