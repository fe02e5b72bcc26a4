package engine

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"remora/approvals"
	"remora/approvals/profile"
	"remora/internal/chat"
	"remora/internal/pricing"
	"remora/internal/setting"
	"remora/internal/workspace"
	"remora/runtime/billing"
	"remora/store"
	"remora/tools"
)

// Settings are the runtime's own.
type Settings struct {
	Owners   []string `env:"REMORA_OWNERS" group:"People" example:"telegram:123,slack:U456" help:"Who configures the bot and approves anything. With none, start-up prints a one-time pairing code."`
	Members  []string `env:"REMORA_MEMBERS" help:"Who else may use it, in the same form or as telegram:* or slack:*."`
	Mode     string   `env:"REMORA_MODE" envDefault:"auto" help:"A new chat's mode: plan, ask, auto or yolo."`
	MaxSteps int      `env:"REMORA_MAX_STEPS" envDefault:"40" group:"Models" help:"Model calls before a run stops and offers Continue."`
	Context  int      `env:"REMORA_CONTEXT_TOKENS" example:"100000" help:"A window for every model, in place of its own. The history is compacted before it fills."`

	Quota           setting.Limit `env:"REMORA_QUOTA_MB" envDefault:"20000" group:"Limits" help:"Disk for each chat and each pool, or off. See docs/limits.md."`
	GuestQuota      setting.Limit `env:"REMORA_GUEST_QUOTA_MB" envDefault:"1000" help:"The same for people let in by a wildcard."`
	KeepLogs        int           `env:"REMORA_KEEP_LOGS_DAYS" envDefault:"30" help:"How long activity and ended runs are kept."`
	KeepHistory     setting.Limit `env:"REMORA_KEEP_HISTORY_DAYS" envDefault:"365" help:"How long messages that the model no longer sees are kept, or off for ever."`
	KeepCheckpoints int           `env:"REMORA_KEEP_CHECKPOINTS_DAYS" envDefault:"14" help:"How long undo keeps a file's old versions."`
	CheckpointSize  int           `env:"REMORA_KEEP_CHECKPOINTS_MB" envDefault:"1000" help:"The most that those versions take in each chat."`
	KeepAttachments setting.Limit `env:"REMORA_KEEP_ATTACHMENTS_DAYS" envDefault:"off" help:"With a number, received files that nothing has changed or moved are deleted after so many days."`

	Profiles map[string]profile.Profile `toml:"profiles"`
	Rules    approvals.Rules            `toml:"rules"`
	Prices   pricing.List               `toml:"prices"`
	Caps     billing.Settings           `toml:"caps"`
}

// Check names each fault that shows without the features.
func (s Settings) Check() error {
	_, _, err := s.parse()
	return err
}

func (s Settings) parse() (approvals.Mode, billing.Caps, error) {
	mode, badMode := approvals.ParseMode(strings.ToLower(s.Mode))
	if badMode != nil {
		badMode = fmt.Errorf("REMORA_MODE: %w", badMode)
	}
	caps, badCaps := s.Caps.Caps()
	return mode, caps, errors.Join(badMode, s.Prices.Check(), badCaps)
}

// These keep a setting from overflowing.
const mostMegabytes, mostDays = 1_000_000_000, 36_500

func megabytes[N ~int](n N) int64    { return int64(min(n, mostMegabytes)) * 1_000_000 }
func days[N ~int](n N) time.Duration { return time.Duration(min(n, mostDays)) * store.Day }

func (s Settings) fileLimits() workspace.Limits {
	limits := workspace.Limits{
		Quota: megabytes(s.Quota), GuestQuota: megabytes(s.GuestQuota), AttachmentLife: days(s.KeepAttachments),
		CheckpointSize: megabytes(s.CheckpointSize), CheckpointLife: days(s.KeepCheckpoints),
	}
	if limits.Quota > 0 && (limits.GuestQuota == 0 || limits.GuestQuota > limits.Quota) {
		limits.GuestQuota = limits.Quota
	}
	return limits
}

func userIDs(names []string) (ids []chat.UserID) {
	for _, name := range names {
		ids = append(ids, chat.UserID(name))
	}
	return ids
}

// CheckSettings holds the rules and profiles against the tools, once every feature has been added.
func (e *Engine) CheckSettings() error {
	for _, rule := range slices.Concat(e.Gate.Rules.Allow, e.Gate.Rules.Deny) {
		if err := e.Catalog.CheckSelectors([]string{rule.Tool}); err != nil {
			return fmt.Errorf("rules: %w", err)
		}
	}
	for _, p := range e.Profiles.All() {
		if err := e.Profiles.Check(p); err != nil {
			return fmt.Errorf("profiles.%s: %w", p.Name, err)
		}
	}
	return nil
}

func (e *Engine) checkProfileTools(p profile.Profile) error {
	if err := e.Catalog.CheckSelectors(p.Tools); err != nil || p.FS.IsZero() {
		return err
	}
	var names []string
	for _, tool := range slices.DeleteFunc(e.Catalog.Tools().Select(p.Tools), func(t *tools.Tool) bool { return !t.RunsCode }) {
		names = append(names, tool.Name)
	}
	if len(names) > 0 {
		return fmt.Errorf("its fs rules would not hold for %s, whose commands reach the whole workspace; leave those tools out, or drop the rules", strings.Join(names, ", "))
	}
	return nil
}
