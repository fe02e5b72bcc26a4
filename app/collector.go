package app

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// Below smallHeap, collections would follow each other every few messages.
	smallHeap = 6 << 20
	// largeHeap is where memory becomes dearer than the CPU of collecting more often.
	largeHeap = 24 << 20
)

// paceCollector lets a heap grow the less between collections, the larger it is.
// It calls itself again after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	switch {
	case live[0].Value.Uint64() > largeHeap:
		debug.SetGCPercent(50)
	case live[0].Value.Uint64() > smallHeap:
		debug.SetGCPercent(100)
	default:
		debug.SetGCPercent(250)
	}
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
