package retention

import (
	"context"
	"errors"
	"path/filepath"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/runtime/gate"
	"remora/store"
)

// expireFiles drops a chat's old checkpoints, attachments and long results, the pictures that no
// model sees any more, and the scratch folders and outbox copies that a crash left behind.
func (c *Cleaner) expireFiles(ctx context.Context, id chat.ID) (waiting bool, err error) {
	inUse := map[string]bool{}
	var pictures []string
	err = c.Store.Read(ctx, id, func(tx *store.Tx) {
		pictures = picturesInUse(tx)
		for _, msg := range unsent(tx) {
			for _, file := range msg.Files {
				inUse[file.Path], inUse[file.Thumbnail] = true, true
			}
		}
	})
	if err != nil {
		return false, err
	}
	ws := c.Workspaces.Open(id)
	waiting, err = workspace.NewCleaner(ws).Tidy(ctx)
	// A file that cannot be removed must not keep the records from expiring.
	if err := errors.Join(err, workspace.NewCleaner(ws).Sweep("outbox", inUse), sweepPictures(ws, pictures), gate.SweepResults(ctx, ws, c.LogLife)); err != nil {
		c.Log.Warn("a chat's files were not tidied", "chat", id, "error", err)
	}
	return waiting, ctx.Err()
}

// picturesInUse names the pictures that a model may still be shown.
func picturesInUse(tx *store.Tx) (names []string) {
	add := func(parts []transcript.Part) {
		for _, part := range parts {
			if part.Image != nil {
				names = append(names, part.Image.Name)
			}
		}
	}
	for _, row := range store.Conversations.All(tx) {
		for _, entry := range store.History.After(tx, row.Key, row.Value.Base, 0) {
			add(entry.Value.Parts)
		}
	}
	for _, event := range store.Events.All(tx) {
		if event.Request != nil {
			add(event.Request.Parts)
		}
	}
	return names
}

func sweepPictures(ws *workspace.Workspace, kept []string) error {
	dir, err := ws.Private("pictures")
	if err != nil {
		return err
	}
	inUse := map[string]bool{}
	for _, name := range kept {
		inUse[filepath.Join(dir, name)] = true
	}
	// A picture's text is read again when it is next needed.
	return errors.Join(workspace.NewCleaner(ws).Sweep("pictures", inUse), workspace.NewCleaner(ws).Sweep("readings", nil))
}

func unsent(tx *store.Tx) (messages []chat.Outgoing) {
	for _, item := range store.Outbox.All(tx) {
		messages = append(messages, item.Message)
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
