package agent

// growStack gives a new goroutine a large stack while there is nothing on it
// to copy. Growing by doubling, deep in a step, costs far more.
//
//go:noinline
func growStack() {
	var frame [10 << 10]byte
	keep(frame[:])
}

//go:noinline
func keep([]byte) {}
