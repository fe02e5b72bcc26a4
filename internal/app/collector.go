package app

import (
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// largeHeap is where memory becomes dearer than the CPU of collecting more often.
const largeHeap = 24 << 20

// paceCollector lets a small heap double between collections and a large one grow
// by half. It calls itself again after each collection.
func paceCollector() {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	if metrics.Read(live); live[0].Value.Uint64() > largeHeap {
		debug.SetGCPercent(50)
	} else {
		debug.SetGCPercent(100)
	}
	runtime.AddCleanup(new([32]byte), func(struct{}) { paceCollector() }, struct{}{})
}
