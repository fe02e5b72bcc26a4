package model

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/outage"
	"remora/internal/transcript"
	"remora/locales"
)

// cooldown is how long a model that has failed stays at the back of the list.
const cooldown = 5 * time.Minute

// failureAt is a model's latest failure, kept so that it does not delay every step.
type failureAt struct {
	failure *Error
	at      time.Time
}

// Check refuses a model that the operator has not configured, so that a model cannot choose a dearer one.
func (r *Router) Check(name string) error {
	if !slices.Contains(r.Order, name) {
		return fmt.Errorf("the model %q is not configured; leave it out, or choose from: %s", name, strings.Join(r.Order, ", "))
	}
	return nil
}

// IsLocal reports whether a model, or with no name the default, runs on the operator's own network.
func (r *Router) IsLocal(name string) bool { return r.Local != nil && r.Local(r.Wanted(name)) }

// leaves reports whether a change of model would send a local chat to a hosted one.
func (r *Router) leaves(from, to string) bool { return r.IsLocal(from) && !r.IsLocal(to) }

// HostedFallback returns the model that would take over from a local one if an owner allowed it, or "".
func (r *Router) HostedFallback(name string) string {
	i := slices.IndexFunc(r.Order, func(other string) bool { return r.leaves(name, other) })
	if i < 0 || !r.hasList() {
		return ""
	}
	return r.Order[i]
}

// hasList reports whether there is a fallback order. A single model is only a default, and does not stand in for one that a chat chose.
func (r *Router) hasList() bool { return len(r.Order) > 1 }

// Wanted returns the named model, or with no name the default.
func (r *Router) Wanted(name string) string {
	if name == "" && len(r.Order) > 0 {
		return r.Order[0]
	}
	return name
}

// candidates puts the wanted model first, and those that failed lately last.
func (r *Router) candidates(req Request) []string {
	if !r.hasList() {
		return []string{req.Model}
	}
	var well, resting []string
	for i, name := range slices.Concat([]string{req.Model}, r.Order) {
		switch {
		case i > 0 && name == req.Model, !req.MayLeave && r.leaves(req.Model, name):
		case r.recentFailure(name) != nil:
			resting = append(resting, name)
		default:
			well = append(well, name)
		}
	}
	return append(well, resting...)
}

// recentFailure returns how a model failed lately, if it did. Its RetryAfter is what is left of the wait.
func (r *Router) recentFailure(name string) *Error {
	value, _ := r.failures.Load(name)
	last, failed := value.(failureAt)
	if !failed {
		return nil
	}
	failure := *last.failure
	since := time.Since(last.at)
	if !failure.Passing() || failure.RetryAfter > outage.Patience {
		failure.RetryAfter = 0
	}
	failure.RetryAfter -= since
	if since >= cooldown && failure.RetryAfter <= 0 {
		return nil
	}
	return &failure
}

// soonestToPass returns the failure that passes soonest or, if none will, that of the wanted model.
func soonestToPass(wanted *Error, all []*Error) *Error {
	all = slices.DeleteFunc(all, func(e *Error) bool { return !e.Passing() })
	if len(all) == 0 {
		return wanted
	}
	return slices.MinFunc(all, func(a, b *Error) int { return cmp.Compare(a.RetryAfter, b.RetryAfter) })
}

func fallbackNotice(cause *Error) locales.Text {
	if cause != nil && (cause.Fault == Quota || cause.Fault == RateLimited) {
		return locales.New("model.fallback_quota")
	}
	return locales.New("model.fallback")
}

func lastModel(history []transcript.Message) string {
	for _, msg := range slices.Backward(history) {
		if msg.Model != "" {
			return msg.Model
		}
	}
	return ""
}
