package tools

import (
	"slices"
	"strings"

	"remora/internal/chat"
)

// ListedIn reports whether this chat is among those, written "telegram:123", that the
// operator lets use something shared. The operator's own command line always is.
func (e *Env) ListedIn(chats []string) bool {
	return e.Run.Starter.ID.Platform() == "cli" || slices.ContainsFunc(chats, func(name string) bool {
		platform, id, _ := strings.Cut(name, ":")
		return name == string(e.Chat) || chat.Address{Platform: platform, Chat: id}.InitialID() == e.Chat
	})
}
