// Package workflows is background work: single delegated runs, and graphs of runs that hand their outputs on.
// Every change is a function of one transaction, and nothing is kept in memory.
package workflows

import (
	"context"
	"fmt"
	"strings"
	"time"

	"remora/runtime/background"
	"remora/runtime/engine"
	"remora/runtime/inbox"
	"remora/runtime/scheduler"
	"remora/store"
	"remora/tools"
)

const capability = "orchestration"

// Settings are the feature's part of remora.toml.
type Settings struct {
	Orchestration Limits `toml:"orchestration"`
}

// Limits bound background work.
type Limits struct {
	Enabled bool `toml:"enabled"`
	// MaxDepth counts the runs below a person's own, sub-agents included.
	MaxDepth int `toml:"max_depth"`
	// MaxActive bounds a chat's delegated runs and workflows together.
	MaxActive int `toml:"max_active"`
	// MaxParallel bounds the running nodes of one workflow.
	MaxParallel int `toml:"max_parallel"`
	MaxNodes    int `toml:"max_nodes"`
}

// SetDefaults sets what holds where the operator says nothing.
func (s *Settings) SetDefaults() {
	s.Orchestration = Limits{Enabled: true, MaxDepth: 3, MaxActive: 5, MaxParallel: 4, MaxNodes: 20}
}

// A longer checklist would not fit one message.
const mostNodes = 40

// check names a setting that is out of range.
func (l Limits) check() error {
	names := []string{"max_depth", "max_active", "max_parallel", "max_nodes"}
	for i, value := range []int{l.MaxDepth, l.MaxActive, l.MaxParallel, l.MaxNodes} {
		if value < 1 {
			return fmt.Errorf("orchestration: %s must be at least 1; to switch it all off, set enabled = false", names[i])
		}
	}
	if l.MaxNodes > mostNodes {
		return fmt.Errorf("orchestration: max_nodes can be at most %d", mostNodes)
	}
	return nil
}

type service struct {
	limits   Limits
	store    *store.Store
	children tools.Children
}

// New returns the feature. Switched off, it takes its tools out of every profile, and ends the work still under way.
func New(settings Settings, records *store.Store, children tools.Children) (engine.Feature, error) {
	s := &service{limits: settings.Orchestration, store: records, children: children}
	if !s.limits.Enabled {
		children.Profiles.Off = append(children.Profiles.Off, capability)
	}
	return engine.Feature{
		Bundle: tools.Bundle{
			Capabilities: []tools.Capability{{
				Name: capability, Summary: "background runs under other profiles, and workflows of them", OptIn: true, Brief: s.brief,
			}},
			Tools: []*tools.Tool{
				s.delegateRun(), getRun(), streamRunEvents(), cancelRun(),
				s.submitWorkflowRun(), getWorkflowRun(), waitWorkflowRun(), s.repairWorkflowRun(), cancelWorkflowRun(),
			},
		},
		Actions:    map[string]inbox.Handler{action: press},
		Work:       map[store.Kind]scheduler.Handler{kindWorkflow: s.handle},
		Background: source{},
	}, s.limits.check()
}

func (s *service) handle(ctx context.Context, work store.Work, _ <-chan struct{}) (next time.Time, err error) {
	err = s.store.Write(ctx, work.Chat, func(tx *store.Tx) {
		next = advance(tx, work.Key, s.limits)
		tx.SetDue(work.Kind, work.Key, next)
	})
	return next, err
}

// brief names the profiles, and the work under way, whose ids a compacted or new history has lost.
func (s *service) brief(ctx context.Context, env *tools.Env) string {
	var names []string
	for _, p := range s.children.Profiles.All() {
		names = append(names, p.Name)
	}
	text := "Profiles to delegate to: " + strings.Join(names, ", ") + "."
	_ = env.Records.Read(ctx, func(tx *store.Tx) {
		for _, w := range Underway(tx) {
			if w.Conversation == env.Conversation {
				text += " Under way: " + w.ID + "."
			}
		}
	})
	return "[" + text + "]"
}

// source shows workflows to the runtime.
type source struct{}

func (source) Underway(tx *store.Tx) (list []background.Work) {
	for _, w := range Underway(tx) {
		work := background.Work{ID: w.ID, Conversation: w.At.Conversation(), Starter: w.Starter, Account: w.Account, Above: w.Above}
		for _, node := range w.nodesIn(NodeRunning) {
			work.Running = append(work.Running, node.Conversation)
		}
		list = append(list, work)
	}
	return list
}

func (source) Cancel(tx *store.Tx, id string) { cancelUnder(tx, id) }

func (source) Changed(tx *store.Tx, id string) { tx.Wake(kindWorkflow, id, time.Now()) }
