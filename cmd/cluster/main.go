// Command cluster is Remora as any number of processes, on PostgreSQL and Temporal;
// it is built as "remora-cluster".
package main

import (
	"context"
	"errors"
	"os"

	"remora/app"
	"remora/app/config"
	"remora/cmd/cluster/dispatch"
	"remora/cmd/cluster/importer"
	"remora/internal/doctor"
	"remora/internal/setting"
	"remora/store"
	"remora/store/postgres"
)

func main() {
	var node *dispatch.Node
	status := app.Main(os.Args[1:], app.Options{
		Name: "remora-cluster", OpenBackend: openPostgres, Commands: []app.Command{importCommand},
		Checks: []doctor.Check{{Name: "PostgreSQL", Run: checkPostgres}, {Name: "Temporal", Run: dispatch.Diagnose}},
		Join: func(bot *app.Bot) (app.Node, error) {
			settings, err := dispatch.ReadSettings(bot.Config.Source)
			if err == nil {
				node, err = dispatch.New(settings, dispatch.Parts{
					Store: bot.Store, Handlers: bot.Handlers, Catalog: bot.Catalog, Processes: bot.Processes, Kernels: bot.Kernels, Log: bot.Log,
				})
			}
			return node, err
		},
		Layout: func(ctx context.Context) (string, []string, error) {
			workers, err := node.Workers(ctx)
			return "PostgreSQL", []string{workers}, err
		},
	})
	if node != nil {
		node.Close()
	}
	os.Exit(status)
}

func openPostgres(ctx context.Context, _ *config.Config) (store.Backend, error) {
	db, err := connect(ctx)
	if err != nil {
		return nil, err
	}
	if err := importer.CheckFinished(ctx, db); err != nil {
		return nil, errors.Join(err, db.Close())
	}
	return db, nil
}

func checkPostgres(ctx context.Context) (string, error) {
	db, err := openPostgres(ctx, nil)
	if err != nil {
		return "", err
	}
	return "reached", db.Close()
}

func connect(ctx context.Context) (*postgres.DB, error) {
	url := setting.Read[dispatch.Settings](setting.Environment()).Database
	if url == "" {
		return nil, errors.New("set REMORA_DATABASE_URL to PostgreSQL's address, like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	return postgres.Open(ctx, url)
}
