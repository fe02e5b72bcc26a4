package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remora/internal/app"
	"remora/internal/cluster/importer"
	"remora/internal/config"
)

var importCommand = app.Command{
	Name: "import", Usage: "FOLDER", Does: "copy a single bot's data folder into the cluster, and verify it", Run: importFolder,
}

func importFolder(ctx context.Context, args []string, _ app.Options) error {
	if len(args) != 1 || strings.HasPrefix(args[0], "-") {
		return errors.New("import needs one argument: the data folder of the bot to move")
	}
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	db, err := connect(ctx)
	if err != nil {
		return err
	}
	defer db.Close()
	report, err := importer.Run(ctx, args[0], importer.Target{DB: db, Data: cfg.Data, Bucket: app.Bucket()})
	if err != nil {
		return err
	}
	fmt.Printf(`Imported and verified:
  chats           %d
  history         %d
  memory notes    %d
  schedules       %d
  open approvals  %d
  artifacts       %d
  records in all  %d
  due work        %d
  files copied    %d
Start the cluster now. Do not start the single bot again: both would answer.
`, report.Chats, report.History, report.Notes, report.Schedules, report.Approvals, report.Artifacts, report.Records, report.Due, report.Files)
	return nil
}
