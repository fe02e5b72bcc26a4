package introspection

import (
	"context"

	"remora/approvals"
	"remora/internal/chat"
	"remora/store"
	"remora/tools"
)

type sessionInfo struct {
	Chat         chat.ID             `json:"chat"`
	Conversation chat.ConversationID `json:"conversation"`
	Platform     string              `json:"platform,omitempty"`
	Title        string              `json:"title,omitempty"`
	Group        bool                `json:"group"`
	Language     string              `json:"language,omitempty"`
	Zone         string              `json:"timezone,omitempty"`
	Profile      string              `json:"profile"`
	Mode         approvals.Mode      `json:"mode"`
	Outside      bool                `json:"has_outside_content"`
}

type sessionLine struct {
	Conversation chat.ConversationID `json:"conversation"`
	Current      bool                `json:"current,omitempty"`
	Messages     uint64              `json:"messages"`
	ActiveRun    string              `json:"active_run,omitempty"`
}

func init() {
	tools.Register(fact("session_info", "This chat and conversation: platform, language, time zone, profile and mode.", describeSession))
	tools.Register(fact("list_sessions", "This chat's conversations: its threads, topics and sub-agents.", listSessions))
}

func describeSession(_ context.Context, env *tools.Env) (sessionInfo, error) {
	return sessionInfo{
		Chat: env.Chat, Conversation: env.Conversation, Platform: env.At.Platform, Title: env.Settings.Title, Group: env.Settings.Group,
		Language: env.Settings.Language, Zone: env.Settings.Zone, Profile: env.Profile.Name, Mode: env.Mode, Outside: env.Outside,
	}, nil
}

func listSessions(ctx context.Context, env *tools.Env) ([]sessionLine, error) {
	lines := []sessionLine{}
	err := env.Records.Read(ctx, func(tx *store.Tx) {
		for _, row := range store.Conversations.All(tx) {
			line := sessionLine{Conversation: row.Key, Current: row.Key == env.Conversation, Messages: store.History.Last(tx, row.Key)}
			if run := row.Value.Run; run != nil {
				line.ActiveRun = run.ID
			}
			lines = append(lines, line)
		}
	})
	return lines, err
}
