package app

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remora/app/backup"
	"remora/app/config"
	"remora/locales"
	"remora/store"
	"remora/store/boltdb"
	"remora/store/damage"
)

const (
	// firstCheck leaves the start to the messages that have waited.
	firstCheck = 5 * time.Second
	mostNamed  = 10
)

// watchDamage reads the database through now and then, and tells the owners of each mending. A cluster has no file.
func (a *App) watchDamage(ctx context.Context, file *boltdb.DB) {
	mended, unmended := make(chan struct{}, 1), func() error { return nil }
	if file != nil {
		mended, unmended = file.Mended, file.Unmended
		a.Needs("store (it is damaged)", func(context.Context) error { return file.Unmended() })
		a.Needs("store (it cannot be written to)", func(context.Context) error { return file.Writable() })
		a.Access.Data = a.Config.Data
		a.copyPeople(ctx)
		a.whileServing(func(ctx context.Context) error { return a.checkRegularly(ctx, file) })
	}
	a.Store.OnLoss(func(loss store.Loss) {
		if err := damage.Add(a.Config.Data, damage.Report{At: time.Now(), Losses: []store.Loss{loss}}); err != nil {
			a.Log.Error("damaged records were set aside, and that could not be noted", "chat", loss.Chat, "error", err)
		}
		select {
		case mended <- struct{}{}:
		default:
		}
	})
	a.whileServing(func(ctx context.Context) error {
		for stuck := false; ; {
			var again <-chan time.Time
			err := a.tellMended(ctx)
			if failure := unmended(); failure == nil {
				stuck = false
			} else if !stuck {
				a.Log.Error("the database could not be rebuilt", "error", failure)
				err = a.tellOwners(ctx, locales.New("damage.stuck"))
				stuck = err == nil
			}
			wait := mended
			if err != nil {
				wait, again = nil, time.After(storageEvery)
			}
			select {
			case <-ctx.Done():
				return nil
			case <-again:
			case <-wait:
				// The chats' notices were queued behind the scheduler's back.
				_ = a.Store.Rouse(ctx)
			}
		}
	})
}

func (a *App) copyPeople(ctx context.Context) {
	if err := a.Access.KeepCopy(ctx); err != nil && ctx.Err() == nil {
		a.Log.Warn("the second copy of who may use the bot could not be written", "error", err)
	}
}

// checkRegularly finds damage where no chat is reading, and tries again to mend what could not be.
func (a *App) checkRegularly(ctx context.Context, file *boltdb.DB) error {
	for next, pause := time.Now(), firstCheck; ; pause = time.Minute {
		select {
		case <-ctx.Done():
			return nil
		case <-time.After(pause):
		}
		a.copyPeople(ctx)
		if file.Unmended() == nil && time.Now().Before(next) {
			continue
		}
		done := make(chan error, 1)
		go func() { done <- file.Check() }()
		select {
		case <-ctx.Done():
			return nil
		case <-done: // What it finds comes through Mended.
			next = time.Now().Add(day)
		}
	}
}

func (a *App) tellMended(ctx context.Context) error {
	reports, err := damage.Read(a.Config.Data)
	for _, report := range reports {
		if report.Told {
			continue
		}
		if err := a.pairAnew(ctx, report); err != nil {
			return err
		}
		if err := a.tellOwners(ctx, a.describeMending(ctx, report)...); err != nil {
			return err
		}
		a.Log.Error("the database was damaged and has been mended; `remora salvage` has the details", "chats", len(report.Losses), "kept", report.Aside)
		// If this fails they are told again at the next mending or start, which is better than every few seconds.
		_ = damage.Change(a.Config.Data, func(all []damage.Report) []damage.Report {
			for i := range all {
				all[i].Told = all[i].Told || !all[i].At.After(report.At)
			}
			return all
		})
	}
	return err
}

// pairAnew prints a code if damage took the last owner, or the code that was on offer.
func (a *App) pairAnew(ctx context.Context, report damage.Report) error {
	before := a.Access.Code()
	if err := a.offerPairing(ctx, true); err != nil || a.Access.Code() == "" {
		return err
	}
	if report.Ownerless() {
		a.Log.Error("no owner is left after damage to the database: send the bot its pairing code")
	}
	if a.Access.Code() != before {
		a.printPairingCode()
	}
	return nil
}

func (a *App) describeMending(ctx context.Context, report damage.Report) []locales.Text {
	notice := []locales.Text{locales.New("damage.rebuilt")}
	var names []string
	more := 0
	for _, loss := range report.Losses {
		switch {
		case slices.Contains(loss.Kinds, "people"):
			notice = append(notice, locales.New("damage.people"))
		case !strings.Contains(string(loss.Chat), "-"): // The bot's own scopes have no platform in their names.
		case len(names) < mostNamed:
			names = append(names, a.chatName(ctx, loss.Chat))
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

// ownerless is a line for the operator if damage took the last owner, and else empty.
func ownerless(cfg *config.Config, reports []damage.Report) string {
	if slices.ContainsFunc(cfg.Owners, onPlatform) || !slices.ContainsFunc(reports, damage.Report.Ownerless) {
		return ""
	}
	return "No owner was left. Unless you have paired again since, send the bot the new pairing code that it printed, or will print when it starts.\n"
}

// checkRecords is a fault while the database is damaged, and until the operator has seen what mending it cost.
func checkRecords(ctx context.Context, cfg *config.Config) error {
	data := cfg.Data
	if _, err := os.Stat(filepath.Join(data, databaseName)); err == nil {
		if err := backup.Check(ctx, data); err != nil {
			return err
		}
	}
	reports, err := damage.Read(data)
	if len(reports) > 0 {
		return errors.New(reports[len(reports)-1].String() + "\n" + ownerless(cfg, reports) + "Check the disk. `remora salvage` lists every such loss, and clears this fault.")
	}
	return err
}

func salvage(ctx context.Context, args []string, options Options) error {
	if _, err := parse(flag.NewFlagSet("salvage", flag.ContinueOnError), args); err != nil {
		return err
	}
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	if options.OpenBackend == nil {
		if err := mendFile(ctx, cfg.Data); err != nil {
			return err
		}
	}
	reports, err := damage.Read(cfg.Data)
	if err != nil {
		return err
	} else if len(reports) == 0 {
		fmt.Println("No damage was found. Nothing was changed.")
		return nil
	}
	for _, report := range reports {
		fmt.Println(report)
	}
	if slices.ContainsFunc(reports, damage.Report.Lost) {
		fmt.Println("Chats that lost something are told. An earlier backup may hold what is missing: keep it, since backups now go ahead without that.")
	}
	fmt.Print(ownerless(cfg, reports))
	return damage.Change(cfg.Data, func(all []damage.Report) []damage.Report { return all[min(len(reports), len(all)):] })
}

// mendFile rebuilds the database if it is damaged, or has the bot that holds it do so.
func mendFile(ctx context.Context, data string) error {
	path := filepath.Join(data, databaseName)
	if _, err := os.Stat(path); err != nil {
		return fmt.Errorf("%s has no %s: run this where the bot runs, or set REMORA_DATA", data, databaseName)
	}
	db, err := boltdb.OpenAndMend(path)
	if errors.Is(err, boltdb.ErrInUse) {
		return backup.Check(ctx, data)
	} else if err != nil {
		return err
	}
	return errors.Join(db.Check(), db.Close())
}
