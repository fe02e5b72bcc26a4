package billing

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
)

// holds are the likely costs of the model calls in flight. Keeping them in memory spares each call a commit.
type holds struct {
	mu      sync.Mutex
	dollars map[chat.UserID]float64
	// released, if anyone waits, is closed when a call ends.
	released chan struct{}
}

// add is called with mu held.
func (h *holds) add(accounts []chat.UserID, dollars float64) {
	if h.dollars == nil {
		h.dollars = map[chat.UserID]float64{}
	}
	for _, account := range accounts {
		h.dollars[account] += dollars
		if h.dollars[account] < rounding {
			delete(h.dollars, account)
		}
	}
}

func (h *holds) release(accounts []chat.UserID, dollars float64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.add(accounts, -dollars)
	if h.released != nil {
		close(h.released)
		h.released = nil
	}
}

// reservation is money set aside for a call: held in memory, or saved in the day's accounts.
type reservation struct {
	day         time.Time
	held, saved float64
}

// accountIDs lists those that the tab's spending is added to.
func (t *Tab) accountIDs() (accounts []chat.UserID) {
	for _, l := range t.accounts.Caps.daily(t.run.Starter) {
		accounts = append(accounts, l.account)
	}
	return slices.Compact(accounts)
}

func (t *Tab) dailyLimits(free bool) []limit {
	return slices.DeleteFunc(t.accounts.Caps.daily(t.run.Starter), func(l limit) bool { return !l.applies(free) })
}

func readSpent(tx *store.Tx, limits []limit) {
	for i := range limits {
		limits[i].spent = spentToday(tx, limits[i].account)
	}
}

// viewDaily returns the day's limits that apply to a call, and reads nothing when there are none.
func (t *Tab) viewDaily(ctx context.Context, free bool) ([]limit, error) {
	limits := t.dailyLimits(free)
	if len(limits) == 0 {
		return nil, nil
	}
	return limits, t.accounts.Store.Read(ctx, store.Global, func(tx *store.Tx) { readSpent(tx, limits) })
}

// viewRun is viewDaily for the cap on a run.
func (t *Tab) viewRun(ctx context.Context, free bool) ([]limit, error) {
	l := limit{Cap: t.accounts.Caps.Run, scope: runScope, account: t.run.Starter.ID}
	if !l.applies(free) {
		return nil, nil
	}
	tree, err := t.viewTree(ctx)
	l.spent.Usage = tree.Usage
	l.spent.Usage.Add(t.Spent)
	return []limit{l}, err
}

func (t *Tab) viewTree(ctx context.Context) (tree store.Tree, err error) {
	err = t.accounts.Store.Read(ctx, t.chat, func(tx *store.Tx) { tree, _ = store.TreeUsage.Get(tx, t.run.Account()) })
	return tree, err
}

// refusal returns a *Capped for the first limit that refuses a price.
func (t *Tab) refusal(limits []limit, price float64, free bool) error {
	if i := slices.IndexFunc(limits, func(l limit) bool { return l.refuses(price, free) }); i >= 0 {
		return &Capped{limit: limits[i], price: price, tab: t}
	}
	return nil
}

// checkRun returns a *Capped if the cap on the run refuses a price.
func (t *Tab) checkRun(ctx context.Context, price float64, free bool) error {
	limits, err := t.viewRun(ctx, free)
	return cmp.Or(err, t.refusal(limits, price, free))
}

// check is checkRun for every cap. It sets nothing aside. A price of zero is one that is not known yet.
func (t *Tab) check(ctx context.Context, price float64, free bool) error {
	limits, err := t.viewDaily(ctx, free)
	if err = cmp.Or(err, t.refusal(limits, price, free)); err != nil {
		return err
	}
	return t.checkRun(ctx, price, free)
}

// reserveSaved adds dollars to the day's accounts if a price fits them, in one transaction.
func (t *Tab) reserveSaved(ctx context.Context, dollars, price float64) (reservation, error) {
	r := reservation{day: today()}
	limits := t.dailyLimits(false)
	// A refusal is found without a commit.
	if err := t.check(ctx, price, false); err != nil || len(limits) == 0 {
		return r, err
	}
	t.accounts.holds.mu.Lock()
	inFlight := maps.Clone(t.accounts.holds.dollars)
	t.accounts.holds.mu.Unlock()
	var refused error
	err := t.accounts.Store.Write(ctx, store.Global, func(tx *store.Tx) {
		readSpent(tx, limits)
		for i := range limits {
			limits[i].spent.Usage.Dollars += inFlight[limits[i].account]
		}
		refused = t.refusal(limits, price, false)
		if refused == nil {
			r.saved = dollars
			t.addToDay(tx, r.day, transcript.Usage{Dollars: dollars})
		}
	})
	return r, cmp.Or(err, refused)
}

// reserveInMemory sets a model call's likely cost aside. While the calls in flight may use up
// a cap it waits for them, so that only one call can pass a cap, and none is refused early.
func (t *Tab) reserveInMemory(ctx context.Context, dollars float64) (reservation, error) {
	if t.accounts.Shared {
		return t.reserveSaved(ctx, dollars, 0)
	}
	if err := t.checkRun(ctx, 0, false); err != nil {
		return reservation{}, err
	}
	for {
		released, err := t.tryReserve(ctx, dollars)
		if released == nil {
			return reservation{day: today(), held: dollars}, err
		}
		select {
		case <-released:
		case <-ctx.Done():
			return reservation{}, ctx.Err()
		}
	}
}

// tryReserve returns a channel if it is to be tried again once that closes.
func (t *Tab) tryReserve(ctx context.Context, dollars float64) (<-chan struct{}, error) {
	h := &t.accounts.holds
	h.mu.Lock()
	defer h.mu.Unlock()
	limits, err := t.viewDaily(ctx, false)
	if err = cmp.Or(err, t.refusal(limits, 0, false)); err != nil {
		return nil, err
	}
	if slices.ContainsFunc(limits, func(l limit) bool { return l.Dollars > 0 && l.dollarsLeft()-h.dollars[l.account] < rounding }) {
		if h.released == nil {
			h.released = make(chan struct{})
		}
		return h.released, nil
	}
	h.add(t.accountIDs(), dollars)
	return nil, nil
}

// settle puts what a call came to in the place of its reservation.
func (t *Tab) settle(ctx context.Context, r reservation, usage transcript.Usage) {
	t.Spent.Add(usage)
	if r.held > 0 {
		defer t.accounts.holds.release(t.accountIDs(), r.held)
	}
	usage.Dollars -= r.saved
	// Nothing reads the day's accounts where no cap applies, so this commit is spared.
	if usage.Empty() || len(t.dailyLimits(usage.Dollars == 0)) == 0 {
		return
	}
	err := t.accounts.Store.Write(context.WithoutCancel(ctx), store.Global, func(tx *store.Tx) { t.addToDay(tx, r.day, usage) })
	if err != nil {
		t.accounts.Log.Error("spending was not counted against the caps", "error", err)
	}
}

func (t *Tab) addToDay(tx *store.Tx, on time.Time, usage transcript.Usage) {
	if _, begun := store.Spending.Get(tx, accountKey(on, everyone)); !begun {
		store.Spending.DeleteIf(tx, func(spent store.Spent) bool { return spent.Day.Before(on) })
	}
	for _, account := range t.accountIDs() {
		editAccount(tx, on, account, func(spent *store.Spent) { spent.Usage.Add(usage) })
	}
}
