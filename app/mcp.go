package app

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"remora/app/config"
	"remora/approvals"
	"remora/features/api"
	"remora/store"
)

const sessionTokenSetting = "REMORA_SESSION_TOKEN"

func serveMCP(ctx context.Context, args []string, _ Options) error {
	flags := flag.NewFlagSet("mcp", flag.ContinueOnError)
	session := flags.String("session", "", "the `URL` of a running bot's session; its token goes in "+sessionTokenSetting)
	folder := flags.String("workspace", ".", "with no bot, the `folder` that the tools work in")
	mode := flags.String("mode", "", "with no bot: plan, ask, auto or yolo (default REMORA_MODE)")
	profile := flags.String("profile", "", "with no bot, the `name` of a profile")
	selectors := flags.String("tools", "", "with no bot, tool `selectors` with commas between")
	_, err := parse(flags, args)
	switch {
	case err != nil:
	case *session == "":
		err = serveFolder(ctx, *folder, store.Terms{Mode: *mode, Profile: *profile}, commaList(*selectors))
	case flags.NFlag() > 1:
		err = errors.New("--session takes no other flag: a session has its chat's workspace and mode")
	case config.Get(sessionTokenSetting) == "":
		err = errors.New("--session needs the session's token in " + sessionTokenSetting)
	default:
		address := strings.TrimSuffix(strings.TrimRight(*session, "/"), "/mcp")
		err = api.Client{URL: address, Token: config.Get(sessionTokenSetting)}.Bridge(ctx, &mcp.StdioTransport{})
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
	a, err := offline(ctx, folder)
	if err != nil {
		return err
	}
	defer a.Close()
	terms.Mode = cmp.Or(terms.Mode, string(a.Config.Mode))
	_, badMode := approvals.ParseMode(terms.Mode)
	p, badProfile := a.Profiles.Find(terms.Profile)
	if err := errors.Join(badMode, badProfile, a.Catalog.CheckSelectors(selectors)); err != nil {
		return err
	}
	terms.Profile = p.Name
	if len(selectors) > 0 {
		terms.Scopes = [][]string{selectors}
	}
	return (&api.Folder{Gate: a.Gate, Chat: operatorChat, Terms: terms}).Serve(ctx, &mcp.StdioTransport{})
}

func commaList(text string) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == ' ' })
}
