package download

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"remora/locales"
)

// mostPhotos is above what any one carousel holds.
const mostPhotos = 50

// galleryKey starts the Key of a file of gallery-dl's, whose name follows.
const galleryKey = "gallery/"

func (j *job) gallery(ctx context.Context) (got Result, err error) {
	j.Progress(locales.New("download.looking"))
	posts := fmt.Sprint("1-", j.Items)
	// Its own retries would sleep through a 429, holding their memory.
	args := slices.Concat(j.login, []string{
		"--config-ignore", "--no-input", "--no-colors", "--no-mtime", "--retries", "0", "--http-timeout", "20",
		"--directory", j.Dir, "--filesize-max", fmt.Sprint(largest), "--range", fmt.Sprint("1-", mostPhotos),
		"--post-range", posts, "--child-range", posts, "--option", "tiktok-range=" + posts, "--option", "output.mode=pipe",
		"--", j.URL.String(),
	})
	// gallery-dl passes over a file whose name is taken, and prints it after a "#".
	for _, key := range j.Have {
		if name, ours := strings.CutPrefix(key, galleryKey); ours {
			if err := os.WriteFile(filepath.Join(j.Dir, filepath.Base(name)), nil, 0o600); err != nil {
				return got, err
			}
		}
	}
	err = j.run(ctx, nil, &lineWriter{visit: func(line string) {
		path, ok := j.savedFile(line)
		name := filepath.Base(path)
		if ok && slices.Contains(j.Have, galleryKey+name) {
			got.Had++
		} else if ok && !strings.HasPrefix(line, "#") {
			got.Files = append(got.Files, File{Path: path, Key: galleryKey + name, Name: strings.TrimSuffix(name, filepath.Ext(name))})
			j.Progress(locales.New("download.files").Count(len(got.Files)))
		}
	}}, "gallery_dl", args...)
	got.More = len(got.Files)+got.Had == mostPhotos
	return got, err
}
