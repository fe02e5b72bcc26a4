package remote

import (
	"context"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"time"

	"remora/features/remote/machines"
	"remora/tools"
)

// service names the remote service that holds this chat's sandbox, or is empty if that is the local one.
// A chat that was meant to have a remote one never falls back to the workspace.
func service(env *tools.Env) (string, error) {
	switch keeper, wired := env.Services[reflect.TypeFor[*machines.Keeper]()].(*machines.Keeper); {
	case !wired, !env.ListedIn(keeper.Chats), len(keeper.Services)+len(keeper.Chats) == 0:
		return "", nil
	case len(keeper.Services) == 0:
		return "", machines.ErrNoKey
	default:
		return keeper.Services[0].Name(), nil
	}
}

// brief tells the model which kind of sandbox it has.
func brief(_ context.Context, env *tools.Env) string {
	switch name, err := service(env); {
	case err != nil:
		return "[" + err.Error() + ".]"
	case name == "":
		return "[This chat's sandbox is the local one: its files are the workspace, so nothing needs uploading.]"
	default:
		return "[This chat's sandbox is at " + name + ". It has the internet, and no workspace file that you have not uploaded. Background programs may end when it idles.]"
	}
}

func isRemote(m machines.Machine) bool {
	_, here := m.(local)
	return !here
}

// inSandbox calls fn, which takes no longer than limit, with the chat's sandbox, and adds any news of that to its result.
func inSandbox(ctx context.Context, here local, limit time.Duration, fn func(machines.Machine) (tools.Result, error)) (result tools.Result, err error) {
	if name, err := service(here.env); err != nil {
		return result, err
	} else if name == "" {
		return fn(here)
	}
	note, err := tools.Service[*machines.Keeper](here.env.Services).Use(ctx, here.env.Chat, limit, func(m machines.Machine) (err error) {
		result, err = fn(m)
		return err
	})
	switch {
	case note == "":
	case err != nil:
		err = fmt.Errorf("%w\n[%s]", err, note)
	default:
		// It goes first, since a long result is cut.
		result.Text = "[" + note + "]\n" + result.Text
	}
	return result, err
}

// checkText refuses what no program can take as an argument.
func checkText(what, text string, longest int) error {
	switch {
	case strings.TrimSpace(text) == "":
		return errors.New(what + " is empty")
	case len(text) > longest:
		return fmt.Errorf("%s is over %d KB", what, longest>>10)
	case strings.ContainsRune(text, 0):
		return errors.New(what + " cannot hold a NUL character")
	}
	return nil
}
