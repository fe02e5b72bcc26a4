package sharedstate

import "time"

// Rate is a token bucket. Its whole state is the time when it will be full, which a Table
// can store; it could not store a rate.Limiter, whose fields are hidden.
type Rate struct {
	Every time.Duration
	Burst int
}

// When returns the time from which the bucket holds so many tokens.
func (r Rate) When(full time.Time, tokens int) time.Time {
	return full.Add(-time.Duration(r.Burst-tokens) * r.Every)
}

// Take uses up a token, borrowing it if there is none, and returns the new state.
func (r Rate) Take(full, now time.Time) time.Time {
	if full.Before(now) {
		full = now
	}
	return full.Add(r.Every)
}
