package backup

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/sys/unix"

	"remora/internal/ctxio"
	"remora/internal/datadir"
	"remora/internal/disk"
	"remora/store"
	"remora/store/boltdb"
)

// staging is where an archive is unpacked and checked. It is inside the data folder, which may be a mount point.
const staging = ".restoring"

// CheckFinished fails while a restore into a data folder is running, or after one was killed.
func CheckFinished(data string) error {
	if _, err := os.Lstat(filepath.Join(data, staging)); err == nil {
		return fmt.Errorf("a restore into %s has not finished: wait for it, or run `remora restore` again", data)
	}
	return nil
}

// Restore fills the data folder at an absolute path, which must be absent or empty.
// If it fails, the folder is as it was.
func Restore(ctx context.Context, in io.Reader, data string) (report Report, err error) {
	defer func() {
		if err != nil {
			err = cmp.Or(ctx.Err(), err)
		}
	}()
	a, err := openArchive(ctxio.Reader(ctx, in))
	if err != nil {
		return report, err
	} else if a.Layout > layout {
		return report, fmt.Errorf("a newer Remora (%q) made it: upgrade first", a.Version)
	}
	stage, release, err := claim(data)
	if err != nil {
		return report, err
	}
	defer release()
	u := &unpacker{root: stage, owner: otherOwner(data), made: map[string]bool{".": true}, report: Report{Made: a.Made}}
	for _, step := range []func() error{
		func() error { return u.unpack(a) },
		func() error { return adopt(ctx, filepath.Join(stage.Name(), datadir.Database), data) },
		u.finishFolders,
		func() error { return publish(stage.Name(), data) },
	} {
		if err := step(); err != nil {
			return report, err
		}
	}
	return u.report, nil
}

// otherOwner lets root restore into a folder that it has made for the bot's user.
func otherOwner(data string) *unix.Stat_t {
	var folder unix.Stat_t
	if os.Geteuid() != 0 || unix.Stat(data, &folder) != nil || folder.Uid == 0 {
		return nil
	}
	return &folder
}

// claim makes the staging folder, and locks the data folder against another restore.
func claim(data string) (stage *os.Root, release func(), err error) {
	_, absent := os.Lstat(data)
	if err := os.MkdirAll(data, 0o700); err != nil {
		return nil, nil, fmt.Errorf("REMORA_DATA: %w", err)
	}
	folder, err := os.Open(data)
	if err != nil {
		return nil, nil, fmt.Errorf("REMORA_DATA: %w", err)
	}
	if errors.Is(unix.Flock(int(folder.Fd()), unix.LOCK_EX|unix.LOCK_NB), unix.EWOULDBLOCK) {
		return nil, nil, errors.Join(fmt.Errorf("another restore is using %s", data), folder.Close())
	}
	if err := checkEmpty(data); err != nil {
		return nil, nil, errors.Join(err, folder.Close())
	}
	path := filepath.Join(data, staging)
	release = func() {
		if stage != nil {
			stage.Close()
		}
		_ = disk.RemoveAll(path)
		if absent != nil {
			_ = os.Remove(data) // It stays unless it is empty.
		}
		folder.Close()
	}
	if err = errors.Join(disk.RemoveAll(path), os.Mkdir(path, 0o700)); err == nil {
		stage, err = os.OpenRoot(path)
	}
	if err != nil {
		release()
	}
	return stage, release, err
}

func checkEmpty(data string) error {
	entries, err := os.ReadDir(data)
	entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.Name() == staging || e.Name() == "lost+found" })
	if len(entries) == 0 {
		return err
	}
	db, err := boltdb.OpenToRead(filepath.Join(data, datadir.Database))
	if errors.Is(err, boltdb.ErrInUse) {
		return fmt.Errorf("a bot is using %s: stop it and move the folder away, or set REMORA_DATA to a new one", data)
	} else if err == nil {
		db.Close()
	}
	return fmt.Errorf("%s is not empty (it holds %s): move it away, or set REMORA_DATA to a new folder", data, entries[0].Name())
}

// adopt checks the database, brings it to today's format, and points its records at the data folder.
func adopt(ctx context.Context, path, data string) error {
	if _, err := os.Stat(path); err != nil {
		return errors.New("it holds no database")
	}
	db, err := boltdb.Open(path)
	if err != nil {
		return fmt.Errorf("its database cannot be opened: %w", err)
	}
	defer db.Close()
	if _, err := store.Open(ctx, db); err != nil {
		return err
	}
	chats, err := db.Chats(ctx)
	for i := 0; err == nil && i < len(chats); i++ {
		err = db.Update(ctx, chats[i], func(kv store.KV) error { return relocate(kv, data) })
	}
	return err
}

func relocate(kv store.KV, data string) error {
	moved := map[string][]byte{}
	err := kv.Scan("\x01", "\xff", false, func(key string, record []byte) bool {
		if now := datadir.Relocate(record, data); !bytes.Equal(now, record) {
			moved[key] = now
		}
		return true
	})
	for key, record := range moved {
		err = errors.Join(err, kv.Put(key, record))
	}
	return err
}

// publish moves everything into place. No bot starts until the staging folder is gone.
func publish(stage, data string) error {
	entries, err := os.ReadDir(stage)
	// A bot that was already starting may have slipped in.
	err = cmp.Or(err, checkEmpty(data))
	for i := 0; err == nil && i < len(entries); i++ {
		err = os.Rename(filepath.Join(stage, entries[i].Name()), filepath.Join(data, entries[i].Name()))
	}
	if err != nil {
		return err
	}
	return errors.Join(os.Remove(stage), disk.SyncFolder(data))
}
