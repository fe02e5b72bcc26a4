package operations

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/internal/ctxio"
	"remora/locales"
	"remora/runtime/engine"
	"remora/store"
	"remora/store/boltdb"
	"remora/store/damage"
)

const (
	// firstCheck leaves the start to the messages that have waited.
	firstCheck = 5 * time.Second
	mostNamed  = 10
)

type damageWatch struct {
	*engine.Engine
	// file is nil in a cluster.
	file *boltdb.DB
}

// WatchDamage reads the database through now and then, and tells the owners of each mending. A cluster has no file.
func WatchDamage(ctx context.Context, e *engine.Engine, file *boltdb.DB, health *Health) {
	w := damageWatch{e, file}
	mended := make(chan struct{}, 1)
	if file != nil {
		mended = file.Mended
		health.Needs("store (it is damaged)", func(context.Context) error { return file.Unmended() })
		health.Needs("store (it cannot be written to)", func(context.Context) error { return file.Writable() })
		e.Access.Data = e.Data
		w.copyPeople(ctx)
		e.Add(engine.Feature{Serve: w.checkRegularly})
	}
	e.Store.OnLoss(func(loss store.Loss) {
		if err := damage.Add(e.Data, damage.Report{At: time.Now(), Losses: []store.Loss{loss}}); err != nil {
			e.Log.Error("damaged records were set aside, and that could not be noted", "chat", loss.Chat, "error", err)
		}
		select {
		case mended <- struct{}{}:
		default:
		}
	})
	e.Add(engine.Feature{Serve: func(ctx context.Context) error { return w.report(ctx, mended) }})
}

// report tells the owners of each mending, and once of a mending that keeps failing.
func (w damageWatch) report(ctx context.Context, mended <-chan struct{}) error {
	for stuck := false; ctx.Err() == nil; {
		err := w.tellMended(ctx)
		var failure error
		if w.file != nil {
			failure = w.file.Unmended()
		}
		if failure == nil {
			stuck = false
		} else if !stuck {
			w.Log.Error("the database could not be rebuilt", "error", failure)
			untold := tellOwners(ctx, w.Engine, locales.New("damage.stuck"))
			stuck, err = untold == nil, errors.Join(err, untold)
		}
		if err != nil {
			ctxio.Sleep(ctx, storageEvery)
			continue
		}
		select {
		case <-ctx.Done():
		case <-mended:
			// The mending queued the chats' notices without waking the scheduler.
			_ = w.Store.WakeAll(ctx)
		}
	}
	return nil
}

func (w damageWatch) copyPeople(ctx context.Context) {
	if err := w.Access.KeepCopy(ctx); err != nil && ctx.Err() == nil {
		w.Log.Warn("the second copy of who may use the bot could not be written", "error", err)
	}
}

// checkRegularly finds damage where no chat is reading, and tries again to mend what could not be.
func (w damageWatch) checkRegularly(ctx context.Context) error {
	for next, pause := time.Now(), firstCheck; ctxio.Sleep(ctx, pause); pause = time.Minute {
		w.copyPeople(ctx)
		if w.file.Unmended() == nil && time.Now().Before(next) {
			continue
		}
		done := make(chan error, 1)
		go func() { done <- w.file.Check() }()
		select {
		case <-ctx.Done():
			return nil
		case <-done: // What it finds comes through Mended.
			next = time.Now().Add(store.Day)
		}
	}
	return nil
}

func (w damageWatch) tellMended(ctx context.Context) error {
	reports, err := damage.Read(w.Data)
	for _, report := range reports {
		if report.Told {
			continue
		}
		if err := w.pairAnew(ctx, report); err != nil {
			return err
		}
		if err := tellOwners(ctx, w.Engine, w.describeMending(ctx, report)...); err != nil {
			return err
		}
		w.Log.Error("the database was damaged and has been mended; `remora salvage` has the details", "chats", len(report.Losses), "kept", report.Aside)
		// If this fails they are told again at the next mending or start, which is better than every few seconds.
		_ = damage.Change(w.Data, func(all []damage.Report) []damage.Report {
			for i := range all {
				all[i].Told = all[i].Told || !all[i].At.After(report.At)
			}
			return all
		})
	}
	return err
}

// pairAnew prints a code if damage took the last owner, or the code that was on offer.
func (w damageWatch) pairAnew(ctx context.Context, report damage.Report) error {
	before := w.Access.Code()
	if err := OfferPairing(ctx, w.Engine, true); err != nil || w.Access.Code() == "" {
		return err
	}
	if report.Ownerless() {
		w.Log.Error("no owner is left after damage to the database: send the bot its pairing code")
	}
	if w.Access.Code() != before {
		PrintPairingCode(w.Engine)
	}
	return nil
}

func (w damageWatch) describeMending(ctx context.Context, report damage.Report) []locales.Text {
	notice := []locales.Text{locales.New("damage.rebuilt")}
	var names []string
	more := 0
	for _, loss := range report.Losses {
		switch {
		case slices.Contains(loss.Kinds, "people"):
			notice = append(notice, locales.New("damage.people"))
		case !strings.Contains(string(loss.Chat), "-"): // The bot's own scopes have no platform in their names.
		case len(names) < mostNamed:
			names = append(names, chatName(ctx, w.Engine, loss.Chat))
		default:
			more++
		}
	}
	if more > 0 {
		names = append(names, fmt.Sprint("+", more))
	}
	if len(names) > 0 {
		notice = append(notice, locales.New("damage.chats").With("Chats", strings.Join(names, ", ")))
	}
	if report.Behind {
		notice = append(notice, locales.New("damage.behind"))
	} else if !report.Lost() {
		notice = append(notice, locales.New("damage.nothing"))
	}
	return append(notice, locales.New("damage.advice"))
}
