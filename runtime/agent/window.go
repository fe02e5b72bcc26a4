package agent

import (
	"context"
	"slices"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/runtime/parcel"
	"remora/store"
	"remora/tools"
)

const (
	// These keep a turn's cost from growing with the history.
	windowMessages = 200
	windowPictures = 10
)

// window is the part of a history that the model sees, and the changes made to it for one request.
type window struct {
	base    uint64
	entries []store.Entry[transcript.Message]
	edited  []uint64
}

func (w *window) load(ctx context.Context, env *tools.Env) error {
	err := env.Records.View(ctx, func(tx *store.Tx) error {
		w.entries = store.History.After(tx, env.Conversation, w.base, 0)
		return nil
	})
	if len(w.entries) > windowMessages {
		w.halve()
	}
	return err
}

// halve drops the older turns, and reports whether there were any.
func (w *window) halve() bool {
	cut := 0
	for i, entry := range w.entries {
		if entry.Value.Role == transcript.User && cut < len(w.entries)/2 {
			cut = i
		}
	}
	if cut > 0 {
		w.base, w.entries = w.entries[cut-1].Seq, w.entries[cut:]
	}
	return cut > 0
}

// addContext puts notes before the newest message.
func (w *window) addContext(notes []transcript.Part) {
	if len(notes) == 0 || len(w.entries) == 0 {
		return
	}
	newest := &w.entries[len(w.entries)-1]
	newest.Value.Parts = slices.Concat(notes, newest.Value.Parts)
	w.edited = append(w.edited, newest.Seq)
}

// dropPictures removes every picture for good, and reports whether there was one.
func (w *window) dropPictures() (dropped bool) {
	for _, entry := range w.entries {
		for i, part := range entry.Value.Parts {
			if part.Image != nil {
				entry.Value.Parts[i] = transcript.Part{Text: "[The model's provider refused this picture.]", Context: true}
				w.edited, dropped = append(w.edited, entry.Seq), true
			}
		}
	}
	return dropped
}

// messages returns a valid transcript with the newest pictures' bytes filled in.
func (w *window) messages(ws *workspace.Workspace) []transcript.Message {
	messages := make([]transcript.Message, len(w.entries))
	pictures := 0
	for i, entry := range slices.Backward(w.entries) {
		msg := entry.Value
		msg.Parts = slices.Clone(msg.Parts)
		for j, part := range msg.Parts {
			if part.Image == nil {
				continue
			}
			msg.Parts[j] = transcript.Part{Text: "[This picture is no longer shown.]", Context: true}
			if pictures++; pictures > windowPictures {
				continue
			}
			if data, err := parcel.Picture(ws, *part.Image); err == nil {
				msg.Parts[j] = transcript.Part{Image: &transcript.Image{Name: part.Image.Name, MIME: part.Image.MIME, Data: data}}
			}
		}
		messages[i] = msg
	}
	return transcript.Repair(messages)
}

func (w *window) save(tx *store.Tx, conv chat.ConversationID) {
	for _, entry := range w.entries {
		if slices.Contains(w.edited, entry.Seq) {
			store.History.Put(tx, conv, entry.Seq, entry.Value)
		}
	}
}
