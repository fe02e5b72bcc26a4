package sandbox

import (
	"context"
	"io/fs"
	"path/filepath"
	"time"

	"github.com/dustin/go-humanize"

	"remora/internal/ctxio"
	"remora/internal/disk"
	"remora/locales"
)

// watchTemporary bounds a temporary folder that is on the host's disk, which may be the data folder's too.
func watchTemporary(ctx context.Context, dir string, most int64, stop func(error)) {
	var seen disk.Space
	for pause := watchEvery; dir != "" && ctxio.Sleep(ctx, pause); {
		began, space := time.Now(), disk.Measure(dir)
		if space == seen {
			continue
		}
		var size int64
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
			if entry == nil {
				return nil
			} else if info, err := entry.Info(); err == nil {
				size += max(info.Size(), 4096)
			}
			return nil
		})
		if size > most || space.Spare() < 0 && size > space.Margin()/2 {
			stop(locales.New("disk.temporary").With("Size", humanize.Bytes(uint64(size))))
			return
		}
		seen, pause = space, max(watchEvery, 4*time.Since(began))
	}
}
