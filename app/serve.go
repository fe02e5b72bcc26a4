package app

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/errgroup"

	"remora/app/backup"
	"remora/app/config"
	"remora/app/operations"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/store"
	"remora/store/boltdb"
)

const databaseName = datadir.Database

func serve(ctx context.Context, args []string, options Options) error {
	if _, err := parse(flag.NewFlagSet("serve", flag.ContinueOnError), args); err != nil {
		return err
	}
	cfg, err := config.Load()
	if err != nil {
		return err
	}
	backend, err := openDatabase(ctx, cfg, options)
	if err != nil {
		return err
	}
	defer backend.Close()
	reserve := disk.NewReserve(filepath.Join(cfg.Data, datadir.Reserve))
	file, _ := backend.(*boltdb.DB)
	if file != nil {
		file.Reserve = reserve
	}
	if options.WrapBackend != nil {
		backend = options.WrapBackend(backend)
	}
	a, err := build(ctx, cfg, backend)
	if err != nil {
		return err
	}
	defer a.Close()
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", cfg.Listen)
	if err != nil {
		return fmt.Errorf("REMORA_LISTEN: %w", err)
	}
	defer listener.Close()
	a.URL = localURL(listener.Addr())
	a.offerBackups(backend)
	a.Health = operations.NewHealth(a.Engine)
	operations.WatchDisk(a.Engine, reserve)
	operations.WatchDamage(ctx, a.Engine, file, a.Health)
	if options.Prepare != nil {
		if err := options.Prepare(a); err != nil {
			return err
		}
	}
	if err := operations.OfferPairing(ctx, a.Engine, a.Board != nil); err != nil {
		return err
	}
	if err := a.wire(platforms); err != nil {
		return err
	}
	a.printNextSteps()
	return a.run(ctx, listener)
}

func openDatabase(ctx context.Context, cfg *config.Config, options Options) (store.Backend, error) {
	if err := os.MkdirAll(cfg.Data, 0o700); err != nil {
		return nil, fmt.Errorf("REMORA_DATA: %w", err)
	}
	if err := backup.CheckFinished(cfg.Data); err != nil {
		return nil, err
	}
	if options.OpenBackend != nil {
		return options.OpenBackend(ctx, cfg)
	}
	return boltdb.OpenAndMend(filepath.Join(cfg.Data, databaseName))
}

func localURL(addr net.Addr) string {
	host, port, _ := net.SplitHostPort(addr.String())
	if net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	return "http://" + net.JoinHostPort(host, port)
}

// printNextSteps says what a new installation still lacks.
func (a *App) printNextSteps() {
	if len(a.Models.Order) == 0 {
		fmt.Printf("No model yet, so only commands and buttons work. `%s setup` connects a model, Telegram and Slack.\n", os.Args[0])
	}
	operations.PrintPairingCode(a.Engine)
}

// run serves until stop ends. Then requests in flight finish, and then the rest.
func (a *App) run(stop context.Context, listener net.Listener) error {
	notice, err := config.Number("REMORA_UNREADY_SECONDS", 0)
	if err != nil {
		return err
	}
	operations.AddMetrics(a.Engine, config.Get("REMORA_METRICS_TOKEN"))
	a.whileServing(operations.ShrinkWhenIdle)
	ctx, halt := context.WithCancel(context.WithoutCancel(stop))
	defer halt()
	group, ctx := errgroup.WithContext(ctx)
	server := &http.Server{
		Handler: a.Health.Guard(a.Mux), ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	// It answers probes until all else has ended.
	defer server.Close()
	broken := make(chan error, 1)
	go func() { broken <- server.Serve(listener) }()
	group.Go(func() error {
		defer halt()
		select {
		case err := <-broken:
			return err
		case <-stop.Done():
		case <-ctx.Done():
		}
		a.Health.Drain(ctx, time.Duration(notice)*time.Second)
		return nil
	})
	group.Go(func() error { return a.Run(ctx) })
	fmt.Printf("Listening on %s\n", a.URL)
	if err := group.Wait(); !errors.Is(err, context.Canceled) {
		return err
	}
	return nil
}
