package billing

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"remora/internal/chat"
	"remora/internal/pricing"
	"remora/store"
)

// Cap limits tokens, US dollars or both. Zero is no limit.
type Cap struct {
	Tokens  int64
	Dollars float64
}

// Caps are for a day in UTC, but for Run, which covers a run with its sub-agents.
type Caps struct {
	Run Cap
	// Person is for anyone, owners too. Guest and Member are for each person of that role.
	Person, Guest, Member Cap
	// Guests is for all of them together, so that a crowd cannot use up everyone's day.
	Guests  Cap
	Overall Cap
}

// The default caps, in dollars a day.
const (
	guestDollars   = 0.50
	memberDollars  = 5
	overallDollars = 20
	guestsShare    = 0.25 // of the overall cap
)

// Settings are the caps as the operator writes them.
type Settings struct {
	Run     capSetting `toml:"run"`
	Person  capSetting `toml:"person"`
	Guest   capSetting `toml:"guest"`
	Member  capSetting `toml:"member"`
	Guests  capSetting `toml:"guests"`
	Overall capSetting `toml:"overall"`
}

type capSetting struct {
	Tokens  int64    `toml:"tokens"`
	Dollars *float64 `toml:"dollars"`
}

// Caps fills in the defaults.
func (s Settings) Caps() (caps Caps, err error) {
	read := func(s capSetting, usual float64) Cap {
		c := Cap{s.Tokens, *cmp.Or(s.Dollars, &usual)}
		if c.Tokens < 0 || !pricing.Amount(c.Dollars) {
			err = errors.New("caps: a cap cannot be negative or endless; 0 turns it off")
		}
		return c
	}
	guest, member := guestDollars, float64(memberDollars)
	// A cap on every person replaces the default caps of both roles.
	if s.Person.Dollars != nil {
		guest, member = 0, 0
	}
	caps = Caps{
		Run: read(s.Run, 0), Person: read(s.Person, 0), Guest: read(s.Guest, guest), Member: read(s.Member, member),
		Overall: read(s.Overall, overallDollars),
	}
	caps.Guests = read(s.Guests, cmp.Or(caps.Overall.Dollars, overallDollars)*guestsShare)
	return caps, err
}

// Scope names a cap, as its setting does.
type Scope string

const (
	runScope     Scope = "run"
	personScope  Scope = "person"
	guestScope   Scope = "guest"
	memberScope  Scope = "member"
	guestsScope  Scope = "guests"
	overallScope Scope = "overall"
)

// The accounts that are no person's. A person's id has a colon.
const (
	everyone  chat.UserID = ""
	allGuests chat.UserID = "guests"
)

// limit is a cap over an account, and what that account has spent.
type limit struct {
	Cap
	scope   Scope
	account chat.UserID
	spent   store.Spent
}

// daily returns the day's limits over a person, widest first, set or not.
func (c Caps) daily(person chat.User) []limit {
	limits := []limit{{Cap: c.Overall, scope: overallScope, account: everyone}}
	switch person.Role {
	case chat.Owner:
	case chat.Member:
		limits = append(limits, limit{Cap: c.Member, scope: memberScope, account: person.ID})
	default:
		limits = append(limits, limit{Cap: c.Guests, scope: guestsScope, account: allGuests}, limit{Cap: c.Guest, scope: guestScope, account: person.ID})
	}
	return append(limits, limit{Cap: c.Person, scope: personScope, account: person.ID})
}

// applies reports whether the limit bounds a call. One that is free meets only a cap on tokens.
func (l limit) applies(free bool) bool { return l.Tokens > 0 || l.Dollars > 0 && !free }

func (l limit) tokensLeft() int64 { return l.Tokens*int64(1+l.spent.Raises) - l.spent.Usage.Tokens() }

func (l limit) dollarsLeft() float64 {
	return l.Dollars*float64(1+l.spent.Raises) - l.spent.Usage.Dollars
}

// rounding keeps sums of prices from missing a cap by a float's last digit.
const rounding = 1e-9

func (l limit) outOfTokens() bool { return l.Tokens > 0 && l.tokensLeft() <= 0 }

// refuses reports whether the limit has nothing left, or less than a price.
func (l limit) refuses(price float64, free bool) bool {
	return l.outOfTokens() || !free && l.Dollars > 0 && (l.dollarsLeft() < rounding || l.dollarsLeft() < price-rounding)
}

// Left says, for a model, what each cap over a run still allows.
func (a *Accounts) Left(ctx context.Context, id chat.ID, run *store.Run) (lines []string, err error) {
	tab := a.Tab(id, chat.Address{}, run)
	limits, err := tab.viewDaily(ctx, false)
	if err != nil {
		return nil, err
	}
	ofRun, err := tab.viewRun(ctx, false)
	for _, l := range append(limits, ofRun...) {
		if l.Tokens > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d tokens", l.scope, max(0, l.tokensLeft())))
		}
		if l.Dollars > 0 {
			lines = append(lines, fmt.Sprintf("%s: $%.4f", l.scope, max(0, l.dollarsLeft())))
		}
	}
	return lines, err
}
