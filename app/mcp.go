package app

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/features/api"
	"remora/internal/setting"
	"remora/store"
)

func serveMCP(ctx context.Context, args []string, _ Options) error {
	flags := flag.NewFlagSet("mcp", flag.ContinueOnError)
	session := flags.String("session", "", "the `URL` of a running bot's session; its token goes in "+api.TokenVariable)
	folder := flags.String("workspace", ".", "with no bot, the `folder` that the tools work in")
	mode := flags.String("mode", "", "with no bot: plan, ask, auto or yolo (default REMORA_MODE)")
	profile := flags.String("profile", "", "with no bot, the `name` of a profile")
	selectors := flags.String("tools", "", "with no bot, tool `selectors` with commas between")
	_, err := parse(flags, args)
	switch {
	case err != nil:
	case *session == "":
		err = serveFolder(ctx, *folder, store.Terms{Mode: *mode, Profile: *profile}, setting.List(*selectors))
	case flags.NFlag() > 1:
		err = errors.New("--session takes no other flag: a session has its chat's workspace and mode")
	default:
		err = api.BridgeSession(ctx, *session, &mcp.StdioTransport{})
	}
	if ctx.Err() != nil {
		return nil
	}
	return err
}

func serveFolder(ctx context.Context, folder string, terms store.Terms, selectors []string) error {
	// Desktop programs start their servers in the root folder.
	if full, _ := filepath.Abs(folder); full == "/" {
		return errors.New("give --workspace a folder to work in, or --session a running bot's session")
	}
	if info, err := os.Stat(folder); err != nil || !info.IsDir() {
		return fmt.Errorf("--workspace: %s is not a folder", folder)
	}
	b, err := offline(ctx, folder)
	if err != nil {
		return err
	}
	defer b.Close()
	terms.Mode = cmp.Or(terms.Mode, string(b.Inbox.Mode))
	return api.ServeFolder(ctx, b.Gate, operatorChat, terms, selectors, &mcp.StdioTransport{})
}
