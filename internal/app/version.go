package app

import (
	"context"
	"flag"
	"fmt"
	"runtime"
)

func printVersion(_ context.Context, args []string, _ Options) error {
	if _, err := parse(flag.NewFlagSet("version", flag.ContinueOnError), args); err != nil {
		return err
	}
	fmt.Printf("Remora %s (%s/%s, %s)\n", Version(), runtime.GOOS, runtime.GOARCH, runtime.Version())
	return nil
}
