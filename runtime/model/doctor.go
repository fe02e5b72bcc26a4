package model

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"remora/internal/doctor"
	"remora/internal/transcript"
)

// Checks returns a line of `remora doctor` for each of the router's models, or one that says how to set one.
func (all Providers) Checks(router *Router) (checks []doctor.Check) {
	if len(router.Order) == 0 {
		err := errors.New("none is set, so only commands and buttons work; set " + all.For(ForChat).anyOf(Provider.Missing))
		return []doctor.Check{knownCheck("Model", "", err)}
	}
	for _, name := range router.Order {
		p, _, _ := all.find(name)
		checks = append(checks, doctor.Check{Name: "Model", Run: func(ctx context.Context) (string, error) {
			return name + " answers", check(ctx, router.Providers[p.Name], p.Endpoint, name)
		}})
	}
	return checks
}

// knownCheck is a line whose answer follows from the settings alone.
func knownCheck(name, found string, err error) doctor.Check {
	return doctor.Check{Name: name, Run: func(context.Context) (string, error) { return found, err }}
}

// check makes a real, tiny call: listing models succeeds even without credit.
func check(ctx context.Context, provider Streamer, at Endpoint, name string) error {
	req := Request{Model: name, Messages: []transcript.Message{transcript.Say(transcript.User, "Say OK.")}}
	_, err := provider.Stream(ctx, req, func(string) {})
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%s did not answer in time: it is slow, or the network drops the connection; if so, set HTTPS_PROXY", name)
	}
	failure, ok := errors.AsType[*Error](err)
	if !ok {
		return err
	}
	const usedUp = "the key is right, but its quota or credit is used up; wait, or top it up"
	advice := map[Fault]string{
		Unreachable: "the provider cannot be reached, so the network blocks it or the address is wrong; set HTTPS_PROXY, or check " + at.URLVariable,
		Region:      "the provider is reachable but refuses this region; set HTTPS_PROXY to a proxy in a region that it serves",
		BadKey:      "the provider refuses the key; check " + at.KeyVariable,
		NoModel:     "the provider does not know this model; check REMORA_MODEL and " + at.URLVariable,
		Quota:       usedUp,
		RateLimited: usedUp,
		Rejected:    "the provider refuses even a plain request; check that this is a chat model",
	}
	return fmt.Errorf("%s: %s (%s)", name, cmp.Or(advice[failure.Fault], "the provider is having trouble; try again later"), failure.Detail)
}
