package store

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
	"time"

	"remora/internal/chat"
)

// Note is something that a chat asked to have remembered. Its id is its number in Notes.
type Note struct {
	Text     string    `json:"text"`
	Category string    `json:"category"`
	By       chat.User `json:"by"`
	Saved    time.Time `json:"saved"`
	// Uses counts the times that it was recalled or said again, the last of them at Used.
	Uses int       `json:"uses,omitempty"`
	Used time.Time `json:"used,omitzero"`
}

// MayDelete reports whether a person may remove the note: in a group, only its author or an owner.
func (n Note) MayDelete(user chat.User, in Chat) bool {
	return !in.Group || user.Role == chat.Owner || user.ID == n.By.ID
}

var (
	// Notes is under the empty key. Add and remove them with AddNote and DeleteNote.
	Notes = Log[string, Note]{"notes"}
	// noteWords holds the notes' searchable forms apart, so that a search decodes
	// nothing. An entry has those of notesABlock ids in a row, joined by "|".
	noteWords = Log[string, string]{"note_words"}
)

// notesABlock is part of the stored format.
const notesABlock = 32

// AddNote saves a note and returns its id. Its words hold no "|" and nothing that JSON escapes.
func (tx *Tx) AddNote(note Note, words string) uint64 {
	id := Notes.Append(tx, "", note)
	tx.setWords(id, words)
	return id
}

// DeleteNote removes a note, if there is one.
func (tx *Tx) DeleteNote(id uint64) {
	Notes.Delete(tx, "", id)
	tx.setWords(id, "")
}

func (tx *Tx) setWords(id uint64, words string) {
	block, _ := noteWords.Get(tx, "", id/notesABlock)
	slots := make([]string, notesABlock)
	copy(slots, strings.Split(block, "|"))
	slots[id%notesABlock] = words
	if block = strings.TrimRight(strings.Join(slots, "|"), "|"); block == "" {
		noteWords.Delete(tx, "", id/notesABlock)
	} else {
		noteWords.Put(tx, "", id/notesABlock, block)
	}
}

// ScanNotes visits every note's words, newest first. The visitor must not keep them or use the Tx.
func (tx *Tx) ScanNotes(visit func(id uint64, words []byte)) {
	from := noteWords.name + sep + sep
	var slots [][]byte
	tx.do(func() error {
		return tx.kv.Scan(from, noteWords.name+sep+end, true, func(key string, quoted []byte) bool {
			block, _ := strconv.ParseUint(key[len(from):], 16, 64)
			slots = slices.AppendSeq(slots[:0], bytes.SplitSeq(bytes.Trim(quoted, `"`), []byte("|")))
			for i, words := range slices.Backward(slots) {
				if len(words) > 0 {
					visit(block*notesABlock+uint64(i), words)
				}
			}
			return true
		})
	})
}
