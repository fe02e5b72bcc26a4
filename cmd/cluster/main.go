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
	"remora/features/processes/procs"
	"remora/store"
	"remora/store/postgres"
	"remora/tools"
	"remora/tools/data/kernel"
)

func main() {
	var node *dispatch.Node
	status := app.Main(os.Args[1:], app.Options{
		Name: "remora-cluster", OpenBackend: openPostgres, Commands: []app.Command{importCommand},
		Checks: map[string]func(context.Context) (string, error){"PostgreSQL": checkPostgres, "Temporal": dispatch.Diagnose},
		Prepare: func(a *app.App) (err error) {
			node, err = join(a)
			return err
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
	url := config.Get("REMORA_DATABASE_URL")
	if url == "" {
		return nil, errors.New("set REMORA_DATABASE_URL to PostgreSQL's address, like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	return postgres.Open(ctx, url)
}

// join hands the bot's work to Temporal.
func join(a *app.App) (*dispatch.Node, error) {
	settings, err := dispatch.LoadSettings()
	if err != nil {
		return nil, err
	}
	node, err := dispatch.New(settings, dispatch.Parts{
		Store: a.Store, Handlers: a.Handlers, Log: a.Log, Catalog: a.Catalog,
		Processes: tools.Service[*procs.Table](a.Services), Kernels: tools.Service[*kernel.Pool](a.Services),
	})
	if err != nil {
		return nil, err
	}
	a.Dispatch, a.Alone, a.Receives = node.Run, node.Alone, settings.Has(dispatch.Front)
	a.Layout = func(ctx context.Context) (string, []string, error) {
		workers, err := node.Workers(ctx)
		return "PostgreSQL", []string{workers}, err
	}
	a.Health.Needs("temporal", node.Check)
	return node, nil
}
