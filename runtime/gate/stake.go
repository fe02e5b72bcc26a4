package gate

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"strings"

	"remora/internal/workspace"
	"remora/locales"
	"remora/tools"
)

// stakesNamed is how many files fit a card.
const stakesNamed = 8

// weighStake makes a call ask, whatever the mode, if it could change files of which no copy can be kept.
func (v *Verdict) weighStake(ctx context.Context, env tools.Env, args string) error {
	v.call = workspace.Call{
		Conversation: string(env.Conversation), Tool: v.Tool.Name, Text: words(args),
		RunsCode: v.Tool.RunsCode, OnlyAdds: v.Tool.Unlocked, Removes: v.Removes, Rewrites: v.Rewrites, Replaces: v.Replaces,
	}
	stake, err := env.Workspace.History().AtStake(ctx, &v.call)
	if err != nil || len(stake.Paths) == 0 {
		return err
	}
	v.call.Approved = stake.Paths
	v.AlwaysAsks = true
	v.Digest += fmt.Sprintf("%.6x", sha256.Sum256(fmt.Appendf(nil, "%q", stake.Paths)))
	for _, path := range stake.Paths[:min(len(stake.Paths), stakesNamed)] {
		v.Warnings = append(v.Warnings, locales.New("undo.at_stake").Code("Path", strings.ToValidUTF8(shorten(path), "\uFFFD")))
	}
	if more := len(stake.Paths) - stakesNamed; more > 0 {
		v.Warnings = append(v.Warnings, locales.New("undo.more").Count(more))
	}
	if stake.Stopped {
		v.Warnings = append(v.Warnings, locales.New("undo.runs_again"))
	}
	return nil
}

func shorten(path string) string {
	const half = 80
	if len(path) <= 2*half {
		return path
	}
	return strings.ToValidUTF8(path[:half]+"…"+path[len(path)-half:], "")
}

// words is a call's arguments without JSON's escapes, so that a file's name can be found in them.
func words(args string) string {
	var text strings.Builder
	for decoder := json.NewDecoder(strings.NewReader(args)); ; {
		token, err := decoder.Token()
		if err != nil {
			return text.String() + args[decoder.InputOffset():]
		}
		fmt.Fprintln(&text, token)
	}
}
