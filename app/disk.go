package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"github.com/dustin/go-humanize"

	"remora/internal/chat"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/locales"
	"remora/store"
)

const (
	// storageEvery is how soon a disk that something else has filled is noticed, and a notice that failed is tried again.
	storageEvery = 10 * time.Second
	// quietAfterFull keeps a command that is tried again and again from sending a notice each time.
	quietAfterFull = 10 * time.Minute
)

// keepReserve holds room that no chat can take, and tells the owners when the disk fills up.
func (a *App) keepReserve(reserve *disk.Reserve) {
	a.Workspaces.Limits.Reserve = reserve
	reserve.Look()
	a.whileServing(func(ctx context.Context) error {
		// A file says that they have been told, so that it holds for other processes and after a restart.
		marker := filepath.Join(a.Config.Data, datadir.DiskFull)
		tick := time.NewTicker(storageEvery)
		defer tick.Stop()
		for told := (time.Time{}); ; {
			select {
			case <-ctx.Done():
				return nil
			case <-tick.C:
				if info, err := os.Stat(marker); err == nil {
					told = info.ModTime()
				}
				if space := reserve.Look(); !told.IsZero() && space.Spare() > space.Margin() && time.Since(told) > quietAfterFull {
					told, _ = time.Time{}, os.Remove(marker)
				}
				forgetShortage(a.Config.Data)
			case size := <-reserve.Short:
				if reserve.Look().Spare() > 0 { // Otherwise they hear that it is full.
					a.tellShortage(ctx, size)
				}
			case <-reserve.Low:
				if told.IsZero() && a.tellOfDisk(ctx, marker, "", locales.New("disk.notice"), "the disk is full") {
					told = time.Now()
				}
			}
		}
	})
}

func (a *App) tellShortage(ctx context.Context, size int64) {
	notice := locales.New("disk.short").With("Size", humanize.Bytes(uint64(size))).With("Left", spareIn(a.Config.Data))
	a.tellOfDisk(ctx, filepath.Join(a.Config.Data, datadir.DiskShort), strconv.FormatInt(size, 10), notice, "a file did not fit on the disk")
}

// tellOfDisk tells the owners, unless a marker says that they know.
func (a *App) tellOfDisk(ctx context.Context, marker, content string, first locales.Text, logged string) (told bool) {
	// A disk with no room even for an empty file must still be told of.
	if file, err := os.OpenFile(marker, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600); err == nil {
		_, _ = file.WriteString(content)
		file.Close()
	} else if errors.Is(err, fs.ErrExist) {
		return true
	}
	notice := []locales.Text{first}
	largest, size := a.Workspaces.Largest()
	if size > 0 {
		notice = append(notice, locales.New("disk.largest").Code("Chat", a.chatName(ctx, largest)).With("Size", humanize.Bytes(uint64(size))))
	}
	if err := a.tellOwners(ctx, notice...); err != nil {
		_ = os.Remove(marker)
		return false
	}
	a.Log.Warn(logged, "largest_chat", largest, "bytes", size)
	return true
}

// shortage returns the size of the file that the owners were told of, while it would still not fit, and else zero.
func shortage(data string) int64 {
	text, _ := os.ReadFile(filepath.Join(data, datadir.DiskShort))
	if size, _ := strconv.ParseInt(string(text), 10, 64); size >= disk.Measure(data).Spare() {
		return size
	}
	return 0
}

// forgetShortage lets the owners be told again once there has been room, or a day has passed.
func forgetShortage(data string) {
	marker := filepath.Join(data, datadir.DiskShort)
	if info, err := os.Stat(marker); err == nil {
		if age := time.Since(info.ModTime()); age > day || age > quietAfterFull && shortage(data) == 0 {
			_ = os.Remove(marker)
		}
	}
}

func spareIn(folder string) string {
	return humanize.Bytes(uint64(max(0, disk.Measure(folder).Spare())))
}

// diskWarnings is for anyone who asks, and so gives no figures.
func diskWarnings(data string) []string {
	switch {
	case disk.Measure(data).Spare() <= 0:
		return []string{"warning: the disk is full, so chats cannot save files"}
	case shortage(data) > 0:
		return []string{"warning: the disk is nearly full, and a file did not fit"}
	}
	return nil
}

// chatName is a chat's id, after its title if it has one.
func (a *App) chatName(ctx context.Context, id chat.ID) string {
	var title string
	_ = a.Store.View(ctx, id, func(tx *store.Tx) error {
		title = store.Settings.Get(tx).Title
		return nil
	})
	if title == "" {
		return string(id)
	}
	return fmt.Sprintf("%s (%s)", chat.RevealInWords(chat.Clip(title, 60)), id)
}

// tellOwners sends each owner the sentences. It fails only if none could be queued.
func (a *App) tellOwners(ctx context.Context, sentences ...locales.Text) error {
	owners, failure := a.Access.AllOwners(ctx)
	told := false
	for _, owner := range owners {
		adapter := a.Adapters[owner.ID.Platform()]
		if adapter == nil {
			continue
		}
		to := adapter.Direct(owner.ID)
		err := a.Store.Update(ctx, to.Mint(), func(tx *store.Tx) error {
			language := store.Settings.Get(tx).Language
			text := sentences[0].Markdown(language)
			for _, sentence := range sentences[1:] {
				text += "\n\n" + sentence.Markdown(language)
			}
			tx.Send(to, chat.Outgoing{Text: text})
			return nil
		})
		told, failure = told || err == nil, errors.Join(failure, err)
	}
	if told {
		return nil
	}
	return failure
}

func checkDisk(folder string) (string, error) {
	space := disk.Measure(folder)
	free := humanize.Bytes(uint64(space.Free))
	switch {
	case space.Crowded:
		return "", errors.New("it can hold few more files, so chats cannot save any: delete some, or move the data folder")
	case space.Spare() <= 0:
		return "", fmt.Errorf("it is full (%s free), so chats cannot save files: delete some, or make the disk larger", free)
	}
	found := fmt.Sprintf("%s free, of which chats may take %s", free, spareIn(folder))
	if size := shortage(folder); size > 0 {
		return "", fmt.Errorf("%s, so a file of %s did not fit: delete some, or make the disk larger", found, humanize.Bytes(uint64(size)))
	}
	return found, nil
}
