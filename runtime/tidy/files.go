package tidy

import (
	"context"
	"errors"
	"log/slog"

	"remora/internal/chat"
	"remora/internal/workspace"
	"remora/store"
)

// Files returns the chore that drops a chat's old checkpoints, and the scratch
// folders and outbox copies that a crash left behind.
func Files(records *store.Store, workspaces *workspace.Set, log *slog.Logger) func(context.Context, store.Work) error {
	return func(ctx context.Context, work store.Work) error {
		inUse := map[string]bool{}
		err := records.View(ctx, work.Chat, func(tx *store.Tx) error {
			for _, msg := range unsent(tx) {
				for _, file := range msg.Files {
					inUse[file.Path], inUse[file.Thumbnail] = true, true
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		ws := workspaces.Open(work.Chat)
		// A file that will not go must not keep the records from being tidied.
		if err := errors.Join(ws.Sweep("outbox", inUse), ws.Tidy(ctx)); err != nil {
			log.Warn("a chat's files were not tidied", "chat", work.Chat, "error", err)
		}
		return ctx.Err()
	}
}

func unsent(tx *store.Tx) (messages []chat.Outgoing) {
	for _, letter := range store.Outbox.All(tx) {
		messages = append(messages, letter.Message)
	}
	for _, row := range store.Conversations.All(tx) {
		if run := row.Value.Run; run != nil {
			for _, product := range run.Products {
				messages = append(messages, product.Message)
			}
		}
	}
	return messages
}
