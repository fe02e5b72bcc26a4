package introspection

import (
	"context"
	"runtime"

	"remora/internal/chat"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/store"
	"remora/tools"
)

// Runner is the service that knows the bot as a whole.
type Runner struct {
	Version  string
	Topology func(context.Context) (Topology, error)
	// BudgetLeft returns a line for each cap over a run.
	BudgetLeft func(context.Context, chat.ID, *store.Run) ([]string, error)
}

// Topology is how the bot is laid out.
type Topology struct {
	Adapters []string `json:"adapters"`
	Store    string   `json:"store"`
	Workers  []string `json:"workers"`
}

type runnerInfo struct {
	Version string       `json:"version"`
	System  string       `json:"system"`
	Sandbox sandbox.Kind `json:"sandbox"`
	Found   []string     `json:"programs_found"`
	Missing []string     `json:"programs_missing,omitempty"`
}

func init() {
	fact("runner_info", "The bot's version, its sandbox, and which programs are installed.", describeRunner)
	fact("topology_info", "The bot's platforms, store and workers.", func(ctx context.Context, env *tools.Env) (Topology, error) {
		return tools.Service[*Runner](env.Services).Topology(ctx)
	})
}

func describeRunner(_ context.Context, env *tools.Env) (runnerInfo, error) {
	info := runnerInfo{Version: tools.Service[*Runner](env.Services).Version, System: runtime.GOOS + "/" + runtime.GOARCH, Sandbox: env.Sandbox.Kind()}
	for _, need := range programs.Needs() {
		if need.Present() {
			info.Found = append(info.Found, need.Name)
		} else {
			info.Missing = append(info.Missing, need.Name)
		}
	}
	return info, nil
}
