package introspection

import (
	"cmp"
	"context"
	"time"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
	"remora/tools"
)

type runInfo struct {
	ID       string       `json:"id"`
	Starter  chat.User    `json:"starter"`
	Started  time.Time    `json:"started"`
	Origin   store.Origin `json:"origin"`
	Profile  string       `json:"profile"`
	Steps    int          `json:"steps"`
	MaxSteps int          `json:"max_steps,omitempty"`
	Parent   string       `json:"parent_run,omitempty"`
	Depth    int          `json:"depth"`
}

type usageInfo struct {
	Run   spending `json:"this_run"`
	Today spending `json:"this_chat_today"`
	Left  []string `json:"budget_left"`
}

type spending struct {
	Input  int64 `json:"input_tokens"`
	Output int64 `json:"output_tokens"`
	// Dollars is null when some of the tokens have no price.
	Dollars *float64 `json:"dollars"`
}

func init() {
	tools.Register(fact("run_info", "This run: who started it and how, its steps so far, its parent.", describeRun))
}

func describeRun(_ context.Context, env *tools.Env) (runInfo, error) {
	run := env.Run
	info := runInfo{
		ID: run.ID, Starter: run.Starter, Started: run.Started, Origin: cmp.Or(run.Terms.Origin, "message"),
		Profile: env.Profile.Name, Steps: run.Steps, MaxSteps: run.Terms.MaxSteps,
	}
	if parent := run.Terms.Parent; parent != nil {
		info.Parent, info.Depth = parent.Run, parent.Depth
	}
	return info, nil
}

// BudgetLeft returns a line for each spending cap over a run.
type BudgetLeft func(context.Context, chat.ID, *store.Run) ([]string, error)

func usageTool(budgetLeft BudgetLeft) tools.Spec[struct{}] {
	return fact("usage_info", "Tokens and cost of this run and of this chat today, and the budget left.", func(ctx context.Context, env *tools.Env) (usageInfo, error) {
		left, err := budgetLeft(ctx, env.Chat, &env.Run)
		if err != nil {
			return usageInfo{}, err
		}
		if len(left) == 0 {
			left = []string{"no cap is set"}
		}
		var today transcript.Usage
		err = env.Records.Read(ctx, func(tx *store.Tx) {
			for _, row := range store.Spending.All(tx) {
				if time.Since(row.Value.Day) < 24*time.Hour {
					today.Add(row.Value.Usage)
				}
			}
		})
		return usageInfo{Run: spent(env.Run.Usage), Today: spent(today), Left: left}, err
	})
}

func spent(usage transcript.Usage) spending {
	s := spending{Input: usage.Input, Output: usage.Output}
	if usage.Unpriced == 0 {
		s.Dollars = &usage.Dollars
	}
	return s
}
