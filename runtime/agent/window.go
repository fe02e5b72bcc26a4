package agent

import (
	"context"
	"slices"
	"strings"

	"remora/internal/chat"
	"remora/internal/transcript"
	"remora/internal/workspace"
	"remora/runtime/attachments"
	"remora/store"
	"remora/tools"
)

// windowPictures bounds a request's size in a chat full of photos.
const windowPictures = 10

// window is the part of a history that the model sees, and the changes made to it for one request.
type window struct {
	base    uint64
	summary store.Summary
	entries []store.Entry[transcript.Message]
	edited  []uint64
}

// load puts the saved entries before those that the window was given.
func (w *window) load(ctx context.Context, env *tools.Env) error {
	return env.Records.View(ctx, func(tx *store.Tx) error {
		saved := store.History.After(tx, env.Conversation, w.base, 0)
		for len(w.entries) > 0 && len(saved) > 0 && saved[len(saved)-1].Seq >= w.entries[0].Seq {
			saved = saved[:len(saved)-1]
		}
		w.entries = append(saved, w.entries...)
		return nil
	})
}

// clone returns a window that can be changed without changing w.
func (w *window) clone() window {
	other := *w
	other.entries, other.edited = slices.Clone(w.entries), slices.Clone(w.edited)
	for i := range other.entries {
		msg := &other.entries[i].Value
		msg.Parts, msg.Results = slices.Clone(msg.Parts), slices.Clone(msg.Results)
	}
	return other
}

// edit offers each message to change, and reports whether it changed any.
func (w *window) edit(change func(*transcript.Message) bool) (changed bool) {
	for i := range w.entries {
		if change(&w.entries[i].Value) {
			w.edited, changed = append(w.edited, w.entries[i].Seq), true
		}
	}
	return changed
}

// addContext puts notes before the user's newest message, or in its place if that was compacted away.
func (w *window) addContext(notes []transcript.Part) {
	if len(notes) == 0 {
		return
	}
	for i, entry := range slices.Backward(w.entries) {
		if entry.Value.Role == transcript.User {
			w.entries[i].Value.Parts = slices.Concat(notes, entry.Value.Parts)
			w.edited = append(w.edited, entry.Seq)
			return
		}
	}
	for _, note := range notes {
		w.summary.Text += "\n" + note.Text
	}
}

// messages returns a valid transcript with the newest pictures' bytes filled in.
func (w *window) messages(ws *workspace.Workspace) []transcript.Message {
	messages := make([]transcript.Message, len(w.entries)+1)
	if w.summary.Text != "" {
		messages[0] = transcript.Message{Role: transcript.User, Parts: []transcript.Part{{Text: summaryNote(w.summary), Context: true}}}
	}
	pictures := 0
	for i, entry := range slices.Backward(w.entries) {
		msg := entry.Value
		for j, part := range entry.Value.Parts {
			if part.Image == nil {
				continue
			}
			msg.Parts = slices.Clone(msg.Parts)
			msg.Parts[j] = gonePicture
			pictures++
			if pictures > windowPictures {
				continue
			}
			if data, err := attachments.Picture(ws, *part.Image); err == nil {
				image := *part.Image
				image.Data = data
				msg.Parts[j] = transcript.Part{Image: &image}
			}
		}
		messages[i+1] = msg
	}
	return transcript.Repair(messages)
}

var gonePicture = transcript.Part{Text: "[This picture is no longer shown; its file is still in the workspace.]", Context: true}

func summaryNote(summary store.Summary) string {
	note := "[The conversation so far, in brief:]\n" + summary.Text
	if len(summary.Files) > 0 {
		note += "\n[Files mentioned: " + strings.Join(summary.Files, ", ") + "]"
	}
	if summary.Checklist != "" {
		note += "\n[Checklist:]\n" + summary.Checklist
	}
	return note
}

func (w *window) save(tx *store.Tx, conv chat.ConversationID) {
	for _, entry := range w.entries {
		if slices.Contains(w.edited, entry.Seq) {
			store.History.Put(tx, conv, entry.Seq, entry.Value)
		}
	}
}
