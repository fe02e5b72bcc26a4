package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"remora/app/config"
	"remora/features/remote/machines"
	"remora/runtime/engine"
	"remora/tools"
)

func wireMachines(a *App) error {
	keeper := &machines.Keeper{Store: a.Store, Log: a.Log, Chats: config.List("REMORA_REMOTE_CHATS")}
	tools.Provide(a.Services, keeper)
	a.Add(engine.Feature{Forget: machines.DiscardAll})
	a.Handlers[machines.KindMachine] = keeper.Handle

	idle, err := strconv.ParseUint(cmp.Or(config.Get("REMORA_REMOTE_IDLE_SECONDS"), "60"), 10, 31)
	if err != nil {
		return fmt.Errorf("REMORA_REMOTE_IDLE_SECONDS: %q is not a whole number of seconds, or 0 for never", config.Get("REMORA_REMOTE_IDLE_SECONDS"))
	}
	keeper.Idle = time.Duration(idle) * time.Second
	for _, name := range keeper.Chats {
		if !strings.ContainsAny(name, ":-") || strings.Contains(name, "*") {
			return fmt.Errorf("REMORA_REMOTE_CHATS: %q is not a chat such as telegram:123 or slack:C456", name)
		}
	}
	e2b := machines.Account{Key: config.Get("E2B_API_KEY"), Image: config.Get("E2B_TEMPLATE")}
	daytona := machines.Account{Key: config.Get("DAYTONA_API_KEY"), Image: config.Get("DAYTONA_SNAPSHOT")}
	var sandboxURL string
	var errs [3]error
	e2b.URL, errs[0] = config.URL("E2B_API_URL", "")
	sandboxURL, errs[1] = config.URL("E2B_SANDBOX_URL", "")
	daytona.URL, errs[2] = config.URL("DAYTONA_API_URL", "")
	if e2b.Key != "" {
		keeper.Services = append(keeper.Services, machines.NewE2B(e2b, sandboxURL))
	}
	if daytona.Key != "" {
		keeper.Services = append(keeper.Services, machines.NewDaytona(daytona))
	}
	if len(keeper.Services)+len(keeper.Chats) > 0 {
		a.addCheck("Remote sandbox", func(ctx context.Context) (string, error) { return checkMachines(ctx, keeper) })
	}
	return errors.Join(errs[:]...)
}

func checkMachines(ctx context.Context, keeper *machines.Keeper) (string, error) {
	if len(keeper.Services) == 0 {
		return "", machines.ErrNoKey
	}
	service := keeper.Services[0]
	if err := service.Check(ctx); err != nil {
		return "", err
	}
	if len(keeper.Chats) == 0 {
		return service.Name() + " accepts the key, but no chat may use it until listed in REMORA_REMOTE_CHATS", nil
	}
	return fmt.Sprintf("%s accepts the key, for %s", service.Name(), strings.Join(keeper.Chats, ", ")), nil
}
