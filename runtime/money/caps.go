package money

import (
	"context"
	"encoding/json"
	"fmt"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/locales"
	"remora/runtime/intake"
	"remora/store"
)

// Cap limits tokens, US dollars or both. Zero is no limit.
type Cap struct {
	Tokens  int64   `toml:"tokens"`
	Dollars float64 `toml:"dollars"`
}

// Caps are checked before each call to a model, so the last call may pass one.
type Caps struct {
	// Run covers a run with its sub-agents.
	Run Cap `toml:"run"`
	// Person and Overall are for a day in UTC.
	Person  Cap `toml:"person"`
	Overall Cap `toml:"overall"`
}

func (c Caps) daily() bool { return c.Person != Cap{} || c.Overall != Cap{} }

// InDollars reports whether any cap needs prices.
func (c Caps) InDollars() bool { return c.Run.Dollars+c.Person.Dollars+c.Overall.Dollars > 0 }

func (c Cap) reached(spent store.Spent) bool {
	times := 1 + spent.Raises
	return c.Tokens > 0 && spent.Usage.Tokens() >= c.Tokens*int64(times) || c.Dollars > 0 && spent.Usage.Dollars >= c.Dollars*float64(times)
}

// Scope says which cap was reached.
type Scope string

// The scopes.
const (
	runScope     Scope = "run"
	personScope  Scope = "person"
	overallScope Scope = "overall"
)

// Notice is what the chat is told.
func (s Scope) Notice() locales.Text { return locales.New("money.cap_" + string(s)) }

// Daily reports whether the cap lasts for the rest of the day.
func (s Scope) Daily() bool { return s != runScope }

// Reached returns the cap that bars a run from calling a model, or "".
func (m *Money) Reached(ctx context.Context, id chat.ID, run *store.Run) (Scope, error) {
	accounts, err := m.accounts(ctx, id, run)
	for _, account := range accounts {
		if account.cap.reached(account.spent) {
			return account.scope, nil
		}
	}
	return "", err
}

// Left says, for a model, what each cap over a run still allows.
func (m *Money) Left(ctx context.Context, id chat.ID, run *store.Run) (lines []string, err error) {
	accounts, err := m.accounts(ctx, id, run)
	for _, a := range accounts {
		times := 1 + a.spent.Raises
		if a.cap.Tokens > 0 {
			lines = append(lines, fmt.Sprintf("%s: %d tokens", a.scope, max(0, a.cap.Tokens*int64(times)-a.spent.Usage.Tokens())))
		}
		if a.cap.Dollars > 0 {
			lines = append(lines, fmt.Sprintf("%s: $%.4f", a.scope, max(0, a.cap.Dollars*float64(times)-a.spent.Usage.Dollars)))
		}
	}
	return lines, err
}

type account struct {
	scope Scope
	cap   Cap
	spent store.Spent
}

// accounts returns the caps over a run, widest first, and reads nothing when there are none.
func (m *Money) accounts(ctx context.Context, id chat.ID, run *store.Run) (accounts []account, err error) {
	if m.Caps.daily() {
		err = m.Store.View(ctx, store.Global, func(tx *store.Tx) error {
			overall, _ := store.Spending.Get(tx, key(""))
			person, _ := store.Spending.Get(tx, key(run.Starter.ID))
			accounts = []account{{overallScope, m.Caps.Overall, overall}, {personScope, m.Caps.Person, person}}
			return nil
		})
	}
	if err != nil || m.Caps.Run == (Cap{}) {
		return accounts, err
	}
	err = m.Store.View(ctx, id, func(tx *store.Tx) error {
		usage, _ := store.TreeUsage.Get(tx, run.Account())
		accounts = append(accounts, account{runScope, m.Caps.Run, store.Spent{Usage: usage}})
		return nil
	})
	return accounts, err
}

const raiseAction = "raise_cap"

type raise struct {
	Scope   Scope        `json:"scope"`
	At      chat.Address `json:"at"`
	Starter chat.User    `json:"starter"`
	Terms   store.Terms  `json:"terms"`
}

// RaiseChoice is the button with which an owner lets a capped run go on.
func RaiseChoice(scope Scope, at chat.Address, run *store.Run) store.Choice {
	arg, _ := json.Marshal(raise{scope, at, run.Starter, run.Terms})
	return store.Choice{Action: raiseAction, Arg: string(arg)}
}

// raiseCap allows a daily cap once more; a run's cap starts afresh with the new run.
func (m *Money) raiseCap(ctx context.Context, t *intake.Turn) error {
	var r raise
	if err := json.Unmarshal([]byte(t.Choice.Arg), &r); err != nil {
		return err
	}
	person, limit := r.Starter.ID, m.Caps.Person
	if r.Scope == overallScope {
		person, limit = "", m.Caps.Overall
	}
	err := m.Store.Update(ctx, store.Global, func(tx *store.Tx) error {
		spent, _ := store.Spending.Get(tx, key(person))
		// Raising only until the cap is clear makes a repeat after a crash harmless.
		for r.Scope.Daily() && limit.reached(spent) {
			spent.Raises++
			store.Spending.Put(tx, key(person), spent)
		}
		return nil
	})
	t.Show(locales.New("money.raised").With("Name", t.From.Name).Markdown(t.Language()))
	t.Then(func(tx *store.Tx) {
		request := &store.Request{Parts: []transcript.Part{{Text: "Continue."}}, Terms: r.Terms}
		tx.Post(t.Conversation, store.Event{Kind: store.EventRequest, At: r.At, From: r.Starter, Request: request})
	})
	return err
}
