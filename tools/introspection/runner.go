package introspection

import (
	"context"
	"maps"
	"runtime"
	"slices"

	"remora/internal/chat"
	"remora/internal/programs"
	"remora/internal/sandbox"
	"remora/tools"
)

// Layout names the store and the workers.
type Layout func(context.Context) (store string, workers []string, err error)

type topology struct {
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

func runnerTool(version string) tools.Spec[struct{}] {
	return fact("runner_info", "The bot's version, its sandbox, and which programs are installed.", func(_ context.Context, env *tools.Env) (runnerInfo, error) {
		info := runnerInfo{Version: version, System: runtime.GOOS + "/" + runtime.GOARCH, Sandbox: env.Sandbox.Kind()}
		for _, need := range programs.Needs() {
			if need.Present() {
				info.Found = append(info.Found, need.Name)
			} else {
				info.Missing = append(info.Missing, need.Name)
			}
		}
		return info, nil
	})
}

// topologyTool reads adapters at each call, since platforms are added after the tools.
func topologyTool(adapters map[string]chat.Adapter, layout Layout) tools.Spec[struct{}] {
	return fact("topology_info", "The bot's platforms, store and workers.", func(ctx context.Context, _ *tools.Env) (t topology, err error) {
		t.Adapters = append([]string{}, slices.Sorted(maps.Keys(adapters))...)
		t.Store, t.Workers, err = layout(ctx)
		return t, err
	})
}
