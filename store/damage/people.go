package damage

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/store"
)

// People returns the second copy of who may use the bot, or nil if there is none that can be read.
func People(data string) (people store.Roster) {
	text, err := os.ReadFile(filepath.Join(data, datadir.People))
	if err != nil || json.Unmarshal(text, &people) != nil {
		return nil
	}
	return people
}

// SavePeople writes the copy, unless it is right already. One that is left half written cannot be read.
func SavePeople(data string, people store.Roster) error {
	path := filepath.Join(data, datadir.People)
	text, err := json.Marshal(people)
	if old, _ := os.ReadFile(path); err != nil || bytes.Equal(old, text) {
		return err
	}
	return writeWhole(path, text)
}

// DropPeople removes the copy so that no crash brings it back. It needs no room on the disk.
func DropPeople(data string) error {
	if err := os.Remove(filepath.Join(data, datadir.People)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.SyncFolder(data)
}
