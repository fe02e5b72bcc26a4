// Package porttest finds ports for servers that cannot pick their own.
package porttest

import (
	"math/rand/v2"
	"net"
	"strconv"
	"testing"
)

// The system takes ports for port 0 and for outgoing connections from 32768 up, at any moment.
const first, last = 20000, 32767

// Reserve returns a loopback TCP port that stays free for the test, even while its server is down.
func Reserve(t testing.TB) string {
	t.Helper()
	for range 1000 {
		port := strconv.Itoa(first + rand.IntN(last-first+1))
		// Holding the UDP port of that number tells tests in every process that it is taken.
		claim, err := net.ListenPacket("udp", "127.0.0.1:"+port)
		if err != nil {
			continue
		}
		t.Cleanup(func() { _ = claim.Close() })
		if probe, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && probe.Close() == nil {
			return port
		}
	}
	t.Fatal("found no free port")
	return ""
}
