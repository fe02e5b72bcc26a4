// Package damage keeps, in the data folder, what the database has lost, until the
// operator has seen it, and a second copy of what it must not lose.
package damage

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/internal/filelock"
	"remora/locales"
	"remora/store"
)

// Report is one mending of the database.
type Report struct {
	At time.Time `json:"at"`
	// Aside is the damaged file's new name, if there was one.
	Aside  string       `json:"aside,omitempty"`
	Losses []store.Loss `json:"losses,omitempty"`
	// Behind means that the latest commit may be missing.
	Behind bool `json:"behind,omitempty"`
	// Told means that the owners have been sent a message.
	Told bool `json:"told,omitempty"`
}

// Lost reports whether anything may be missing.
func (r Report) Lost() bool { return r.Behind || len(r.Losses) > 0 }

// Ownerless reports whether people may have been lost, and no paired owner was left.
func (r Report) Ownerless() bool {
	return slices.ContainsFunc(r.Losses, func(loss store.Loss) bool { return loss.Ownerless })
}

// String is for the operator.
func (r Report) String() string {
	lines := []string{"The database was damaged, and was mended on " + r.At.Format(time.DateTime+" MST") + "."}
	for _, loss := range r.Losses {
		name := string(loss.Chat)
		if loss.Chat == store.Global {
			name = "the bot's own records"
		}
		line := fmt.Sprintf("  %s may have lost: %s", name, loss.What(locales.English))
		if loss.Messages > 0 {
			line += fmt.Sprintf(" (messages missing from its history: %d)", loss.Messages)
		}
		lines = append(lines, line)
	}
	if r.Behind {
		lines = append(lines, "  "+locales.New("damage.behind").Error())
	} else if !r.Lost() {
		lines = append(lines, "  "+locales.New("damage.nothing").Error())
	}
	if _, err := os.Stat(r.Aside); err == nil {
		lines = append(lines, "  The damaged file is kept as "+r.Aside+", until a chat uses /forget.")
	}
	return strings.Join(lines, "\n")
}

// Read returns the reports in a data folder, oldest first.
func Read(data string) (reports []Report, err error) {
	text, err := os.ReadFile(filepath.Join(data, datadir.Damage))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	if json.Unmarshal(text, &reports) != nil { // the same disk has damaged this too
		return []Report{{At: time.Now(), Behind: true}}, nil
	}
	return reports, nil
}

// Add saves a report.
func Add(data string, report Report) error {
	return Change(data, func(reports []Report) []Report { return append(reports, report) })
}

// Change replaces the reports with what edit makes of them.
func Change(data string, edit func([]Report) []Report) error {
	unlock, err := filelock.Take(context.Background(), filepath.Join(data, filelock.Folder, datadir.Damage))
	if err != nil {
		return err
	}
	defer unlock()
	reports, err := Read(data)
	if err != nil {
		return err
	}
	path, fresh := filepath.Join(data, datadir.Damage), filepath.Join(data, filelock.Folder, datadir.Damage+".new")
	reports = edit(reports)
	if len(reports) == 0 {
		return os.RemoveAll(path)
	}
	text, err := json.Marshal(reports)
	if err = errors.Join(err, writeAndSync(fresh, text)); err != nil {
		return err
	}
	return os.Rename(fresh, path)
}

func writeAndSync(path string, text []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
	if err != nil {
		return err
	}
	_, err = file.Write(text)
	return errors.Join(err, file.Sync(), file.Close())
}

// Unseen returns an error if something was lost that the operator has not yet been shown.
func Unseen(data string) error {
	reports, err := Read(data)
	if slices.ContainsFunc(reports, Report.Lost) {
		return errors.New("the database was damaged and has lost records, which an earlier backup may still hold: run `remora salvage` to see which, and then try again")
	}
	return err
}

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
	return writeAndSync(path, text)
}

// DropPeople removes the copy so that no crash brings it back. It needs no room on the disk.
func DropPeople(data string) error {
	if err := os.Remove(filepath.Join(data, datadir.People)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return disk.SyncFolder(data)
}
