package main

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"remora/app"
	"remora/app/config"
	"remora/cmd/cluster/importer"
	"remora/internal/setting"
	"remora/tools/artifacts/storage"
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
	report, err := importer.Run(ctx, args[0], importer.Target{DB: db, Data: cfg.Data, Bucket: setting.Read[storage.S3](cfg.Source)})
	if err != nil {
		return err
	}
	line := func(what string, n int) { fmt.Printf("  %-16s%d\n", what, n) }
	fmt.Println("Imported and verified:")
	for _, count := range report.Contents {
		line(count.What, count.N)
	}
	line("artifacts", report.Artifacts)
	line("records in all", report.Records)
	line("due work", report.Due)
	line("files copied", report.Files)
	fmt.Println("Start the cluster now. Do not start the single bot again: both would answer.")
	return nil
}
