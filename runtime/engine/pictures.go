package engine

import (
	"context"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/store"
)

// readPicture returns the text in a picture, for a model without vision.
func (e *Engine) readPicture(ctx context.Context, id chat.ID, image transcript.Image) (string, error) {
	var language string
	err := e.Store.Read(ctx, id, func(tx *store.Tx) { language = store.Settings.Get(tx).Language })
	if err != nil {
		return "", err
	}
	text, err := e.Packer.ReadText(ctx, e.Workspaces.Open(id), image, language)
	return e.Secrets.Mask(id, text), err
}
