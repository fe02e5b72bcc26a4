// Package outage says when to try again after a failure that may pass. Its
// Wait is saved with the work, so that the waiting survives a kill.
package outage

import "time"

const (
	firstPause = time.Second
	// Most outages are short, so the first minutes get frequent tries.
	earlyPause, earlyPeriod = 15 * time.Second, 5 * time.Minute
	latePause               = time.Minute
	// Patience is how long work is tried before it fails.
	Patience = 30 * time.Minute
	// A blip that ends sooner than this is not worth a message.
	noticeAfter = 5 * time.Second
)

// Wait is work that an outage has put off. The zero value has not failed yet.
type Wait struct {
	Failures int `json:"failures,omitempty"`
	// Waited adds up the pauses. Time that the bot was down is not in it, and so does not count towards Patience.
	Waited time.Duration `json:"waited,omitempty"`
	// Until is when to try again.
	Until time.Time `json:"until,omitzero"`
	// Told means that the person has had the notice.
	Told bool `json:"told,omitempty"`
}

// Fail records a try that began at a time and has just failed, with the wait that the service
// asked for, if any. It reports whether to try again at Until, rather than give up.
func (w *Wait) Fail(began time.Time, asked time.Duration) (again bool) {
	now := time.Now()
	took := now.Sub(began)
	w.Waited += took
	if w.Waited >= Patience || asked > Patience {
		return false
	}
	pause := min(firstPause<<min(w.Failures, 10), earlyPause)
	if w.Waited >= earlyPeriod {
		pause = latePause
	}
	// The time that the try took counts as part of the pause.
	pause = max(pause-took, firstPause, asked)
	w.Failures++
	w.Waited += pause
	w.Until = now.Add(pause)
	return true
}

// Tell reports, once, that the wait has grown long enough for a notice.
func (w *Wait) Tell() bool {
	if w.Told || w.Waited < noticeAfter {
		return false
	}
	w.Told = true
	return true
}

// Pending reports whether the next try is still to be waited for.
func (w Wait) Pending() bool { return w.Until.After(time.Now()) }
