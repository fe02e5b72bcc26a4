//go:build linux

package soak

import (
	"bytes"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"sync"
	"sync/atomic"
	"time"
)

type fault string

const (
	noFault     fault = ""
	tooMany     fault = "429"
	serverError fault = "5xx"
	// The service never sees a silent request. It carries out a stalled or cut one, whose answer breaks off.
	silent  fault = "silent"
	stalled fault = "stalled"
	cut     fault = "cut"
)

var faults = []fault{tooMany, serverError, silent, stalled, cut}

const (
	// deckSize is how many requests it takes to meet each fault once.
	deckSize = 36
	// stallTime outlasts most lives of the bot.
	stallTime = 2 * time.Second
)

// front stands between the bot and a stand-in, and spoils some of the exchanges.
type front struct {
	service http.Handler
	// refusal is the body of the service's errors.
	refusal func(status int) string
	// served, if set, hears of each request that the service accepted, before the bot does.
	served func(answer []byte, r *http.Request, broken bool)

	// cutBefore, if set, is what a broken answer never gets as far as.
	cutBefore string

	faulty atomic.Bool
	open   atomic.Int64

	mu     sync.Mutex
	random *rand.Rand
	deck   []fault
	dealt  map[fault]int
	// Until downUntil every request meets downWith.
	downWith  fault
	downUntil time.Time
	outages   int
}

// goDown begins an outage.
func (f *front) goDown(with fault, length time.Duration) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.downWith, f.downUntil, f.outages = with, time.Now().Add(length), f.outages+1
}

// draw returns the next request's fault, and how much of a broken answer arrives.
func (f *front) draw() (fault, float64) {
	if !f.faulty.Load() {
		return noFault, 0
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Now().Before(f.downUntil) {
		return f.downWith, f.random.Float64()
	}
	if len(f.deck) == 0 {
		f.deck = make([]fault, deckSize)
		for i, place := range f.random.Perm(deckSize)[:len(faults)] {
			f.deck[place] = faults[i]
		}
	}
	next := f.deck[0]
	f.deck = f.deck[1:]
	f.dealt[next]++
	return next, f.random.Float64()
}

func (f *front) counts() map[fault]int {
	f.mu.Lock()
	defer f.mu.Unlock()
	return maps.Clone(f.dealt)
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	f.open.Add(1)
	defer f.open.Add(-1)
	fault, share := f.draw()
	refuse := func(status int) {
		w.Header().Set("Content-Type", "application/json")
		w.Header().Set("Retry-After", "1")
		w.WriteHeader(status)
		fmt.Fprint(w, f.refusal(status))
	}
	switch fault {
	case tooMany:
		refuse(http.StatusTooManyRequests)
	case serverError:
		refuse([]int{500, 502, 503, 504}[int(share*4)])
	case silent:
		// Only a request that is read to its end notices a client that leaves.
		_, _ = io.Copy(io.Discard, r.Body)
		stall(r)
		panic(http.ErrAbortHandler)
	default:
		f.pass(w, r, fault, share)
	}
}

func (f *front) pass(w http.ResponseWriter, r *http.Request, fault fault, share float64) {
	answer := httptest.NewRecorder()
	f.service.ServeHTTP(answer, r)
	body := answer.Body.Bytes()
	if f.served != nil && answer.Code == http.StatusOK {
		f.mu.Lock()
		f.served(body, r, fault != noFault)
		f.mu.Unlock()
	}
	maps.Copy(w.Header(), answer.Header())
	w.WriteHeader(answer.Code)
	if fault == noFault {
		_, _ = w.Write(body)
		return
	}
	if f.cutBefore != "" {
		body, _, _ = bytes.Cut(body, []byte(f.cutBefore))
	}
	_, _ = w.Write(body[:int(share*float64(len(body)))])
	_ = http.NewResponseController(w).Flush()
	if fault == stalled {
		stall(r)
	}
	panic(http.ErrAbortHandler)
}

func stall(r *http.Request) {
	select {
	case <-r.Context().Done():
	case <-time.After(stallTime):
	}
}

func modelRefusal(status int) string {
	return fmt.Sprintf(`{"error":{"code":%d,"message":%q}}`, status, http.StatusText(status))
}
