package app

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"remora/app/backup"
	"remora/app/config"
	"remora/internal/setting"
	"remora/runtime/engine"
	"remora/store/boltdb"
	"remora/store/damage"
)

// ownerless is a line for the operator if damage took the last owner, and else empty.
func ownerless(cfg *config.Config, reports []damage.Report) string {
	if len(setting.Read[engine.Settings](cfg.Source).Owners) > 0 || !slices.ContainsFunc(reports, damage.Report.Ownerless) {
		return ""
	}
	return "No owner was left. Unless you have paired again since, send the bot the new pairing code that it printed, or will print when it starts.\n"
}

// checkRecords is a fault while the database is damaged, and until the operator has seen what mending it cost.
func checkRecords(ctx context.Context, cfg *config.Config) error {
	if _, err := os.Stat(filepath.Join(cfg.Data, databaseName)); err == nil {
		if err := backup.Check(ctx, cfg.Data); err != nil {
			return err
		}
	}
	reports, err := damage.Read(cfg.Data)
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
